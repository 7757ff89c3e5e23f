"""The radio channel, with its losses, and the frames that a stranger without the key can put on it."""

import heapq

from bw_shared.rng import Rng

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, TypeAlias

    # End and start in µs, sender, channel, bytes.
    Flight: TypeAlias = tuple[int, int, int, str, bytes]

STRANGER = 0
_RECENT_FRAMES = 16


class Airspace:
    """LoRa frames that overlap are all lost. Wi-Fi's carrier sense keeps ESP-NOW's apart."""

    def __init__(self, rng: Rng) -> None:
        self.genuine: list[Flight] = []
        self.flying: list[Flight] = []  # a heap
        self.losses: list[list[Any]] = []  # each: until in µs, senders, receivers, percent lost
        self._recent: list[Flight] = []
        self._rng = rng

    def send(self, sender: int, start_us: int, airtime_us: int, channel: str, data: bytes) -> None:
        flight = start_us + airtime_us, start_us, sender, channel, data
        heapq.heappush(self.flying, flight)
        self._recent = self._recent[-_RECENT_FRAMES:] + [flight]  # noqa: RUF005
        if sender != STRANGER:
            self.genuine.append(flight)

    def hearers(self, flight: "Flight", motes: "list[int]") -> "Iterator[int]":
        end_us, start_us, sender, channel, _ = flight
        for other in self._recent if channel.startswith("lora") else ():
            if other is not flight and other[3] == channel and other[1] < end_us and start_us < other[0]:
                return
        self.losses = [loss for loss in self.losses if loss[0] > start_us]
        for mote in motes:
            percents = [loss[3] for loss in self.losses if sender in loss[1] and mote in loss[2]]
            if mote != sender and self._rng.below(100) >= max(percents, default=0):
                yield mote

    def resend(self, now_us: int, altered: bool) -> bool:
        """One of the frames so far, more often a recent one."""
        if self.genuine:
            back = self._rng.below(self._rng.below(len(self.genuine)) + 1)
            end_us, start_us, _, channel, data = self.genuine[-1 - back]
            self.send(STRANGER, now_us, end_us - start_us, channel, self._alter(data) if altered else data)
        return bool(self.genuine)

    def _alter(self, data: bytes) -> bytes:
        below = self._rng.below
        at, noise = below(len(data)), bytes(below(256) for _ in data)
        later = (int.from_bytes(data[1:6], "big") + 1 + below(1 << below(30))).to_bytes(5, "big")
        return (
            data[:at] + bytes((data[at] ^ 1 << below(8),)) + data[at + 1 :],
            data[: max(at, 1)],
            data + noise[:1],
            bytes((data[0] % 3 + 1,)) + data[1:],
            data[:1] + later + data[6:],
            data[:1] + later + noise[6:],
            noise,
        )[below(7)]
