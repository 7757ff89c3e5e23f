"""One firmware instance per mote, driven by a queue of events in virtual time."""

import heapq
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import IO, Any

from beliefwire.runtimes import Runtime, Worker
from beliefwire.virtual.emulator.medium import QUEUE_FRAMES, Medium, Reach, Transmission

_HEAP_BYTES = 64 << 20  # room for the largest network


@dataclass
class _Mote:
    number: int
    console: IO[bytes]
    boot_us: int
    arrivals: deque[tuple[int, str]]
    readings: list[tuple[int, list[int]]] = field(default_factory=list)
    busy_until_us: int = 0
    wake_us: int | None = None

    def clock_ms(self, now_us: int) -> int:
        return (now_us - self.boot_us) // 1000


class Network:
    """Motes know each other only through the medium. A long computation keeps one busy for `step_ms`."""

    def __init__(self, worker: Worker, radio: dict[str, Any], reach: Reach, step_ms: int, seed: int) -> None:
        self.now_us = 0
        self.on_transmission: Callable[[Transmission], None] = lambda _: None
        self._worker = worker
        self._medium = Medium(radio, reach, seed)
        self._queue_frames = QUEUE_FRAMES[radio["kind"]]
        self._step_us = 1000 * step_ms
        self._motes: dict[int, _Mote] = {}
        self._events: list[tuple[int, int, Callable[[], None]]] = []
        self._order = count()

    def boot(self, config: dict[str, Any], console: IO[bytes], boot_number: int = 0) -> None:
        """Power a mote on now, or reset it."""
        mote = _Mote(config["mote"], console, self.now_us, deque(maxlen=self._queue_frames))
        self._motes[mote.number] = mote
        console.write(self._worker.call("boot", config, boot_number).encode())
        self._run([mote])

    def cut_power(self, number: int) -> None:
        del self._motes[number]

    def sense(self, number: int, values: list[int]) -> None:
        """Give a mote a reading now. One without power misses it."""
        if mote := self._motes.get(number):
            mote.readings.append((mote.clock_ms(self.now_us), values))
            self._run([mote])

    def run_until(self, time_us: int) -> None:
        while self._events and self._events[0][0] <= time_us:
            self.now_us, _, action = heapq.heappop(self._events)
            action()
        self.now_us = time_us

    def stop(self) -> None:
        while self._motes:
            _, mote = self._motes.popitem()
            mote.console.write(self._worker.call("stop", mote.number, mote.clock_ms(self.now_us)).encode())

    def _at(self, time_us: int, action: Callable[[], None]) -> None:
        heapq.heappush(self._events, (time_us, next(self._order), action))

    def _run(self, motes: list[_Mote]) -> None:
        free = [mote for mote in motes if mote.busy_until_us <= self.now_us]
        if not free:
            return
        wakes = [
            (mote.number, mote.clock_ms(self.now_us), list(mote.arrivals), mote.readings) for mote in free
        ]
        for mote, (sleep_ms, frames, printed) in zip(free, self._worker.call("run", wakes), strict=True):
            mote.arrivals.clear()
            mote.readings = []
            mote.console.write(printed.encode())
            for frame in frames:
                self._at(
                    self.now_us + self._medium.access_delay_us(), partial(self._send, mote, b64decode(frame))
                )
            if sleep_ms is None:
                mote.busy_until_us = wake_us = self.now_us + self._step_us
            else:
                wake_us = mote.boot_us + 1000 * (mote.clock_ms(self.now_us) + sleep_ms)
            # An earlier alarm stands: waking too soon is harmless, and it keeps the queue short.
            if mote.wake_us is None or wake_us < mote.wake_us or sleep_ms is None:
                mote.wake_us = wake_us
                self._at(wake_us, partial(self._wake, mote))

    def _wake(self, mote: _Mote) -> None:
        if mote.wake_us == self.now_us and self._motes.get(mote.number) is mote:
            mote.wake_us = None
            self._run([mote])

    def _send(self, mote: _Mote, frame: bytes) -> None:
        if deferral_us := self._medium.deferral_us(self.now_us):
            self._at(self.now_us + deferral_us, partial(self._send, mote, frame))
            return
        transmission = self._medium.begin(mote.number, frame, self.now_us)
        self.on_transmission(transmission)
        self._at(transmission.end_us, partial(self._deliver, transmission))

    def _deliver(self, transmission: Transmission) -> None:
        receivers = [self._motes[number] for number in self._medium.end(transmission, list(self._motes))]
        frame = b64encode(transmission.frame).decode()
        for mote in receivers:
            mote.arrivals.append((mote.clock_ms(self.now_us), frame))
        self._run(receivers)


@contextmanager
def open_network(
    runtime: Runtime, radio: dict[str, Any], reach: Reach, step_ms: int, seed: int
) -> Iterator[Network]:
    with runtime.start_with_room("bw_firmware.emulated", _HEAP_BYTES) as worker:
        yield Network(worker, radio, reach, step_ms, seed)
