"""The clock that virtual boards share. It moves only while they all sleep, so load changes no result."""

import asyncio
import math
from collections.abc import Callable, Sequence
from typing import Protocol

from beliefwire.virtual.agenda import Agenda

_TICK_S = 0.005


class Sleeper(Protocol):
    @property
    def is_computing(self) -> bool: ...

    @property
    def is_awaited(self) -> bool:
        """Whether a host is waiting for it to finish a command."""

    @property
    def wake_us(self) -> int | None: ...

    def resume(self) -> None: ...


class Timeline(Agenda):
    """Without `real_time` it moves only when told to, or while a host waits for a board."""

    def __init__(self, sleepers: Sequence[Sleeper], real_time: bool) -> None:
        super().__init__()
        self._sleepers = sleepers
        self._loop = asyncio.get_running_loop()
        self._real_time = real_time
        self._limit_us = 0
        self._on_arrival: Callable[[], object] | None = None
        self._ticked_s = self._loop.time()
        if real_time:
            self._tick()

    def run_for(self, duration_us: int, on_arrival: Callable[[], object]) -> None:
        self._limit_us = max(self._limit_us, self.now_us) + duration_us
        self._on_arrival = on_arrival
        self.advance()

    def advance(self) -> None:
        """Call whenever a board has stopped computing."""
        while not any(each.is_computing for each in self._sleepers):
            self.run_until(self.now_us)
            wakes = [(wake_us, each) for each in self._sleepers if (wake_us := each.wake_us) is not None]
            awaited_us = [wake_us for wake_us, each in wakes if each.is_awaited and not self._real_time]
            limit_us = max(self.now_us, self._limit_us, *awaited_us)
            next_us = min([self.next_us() or math.inf, *(wake_us for wake_us, _ in wakes)])
            if next_us > limit_us:
                self.now_us = limit_us
                if self._on_arrival:
                    self._on_arrival()
                    self._on_arrival = None
                return
            if next_us > self.now_us:
                self.now_us = int(next_us)
                continue
            for wake_us, each in wakes:
                if wake_us <= self.now_us:
                    each.resume()

    def _tick(self) -> None:
        self._loop.call_later(_TICK_S, self._tick)
        elapsed_us = int(1e6 * (self._loop.time() - self._ticked_s))
        self._ticked_s += elapsed_us / 1e6
        self._limit_us += elapsed_us
        self.advance()
