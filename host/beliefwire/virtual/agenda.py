"""What is due in virtual time. It runs on the host and on MicroPython."""

import heapq

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Agenda:
    def __init__(self) -> None:
        self.now_us = 0
        self._events: list[tuple[int, int, int, Callable[..., None], tuple[Any, ...]]] = []
        self._count = 0

    def at(self, time_us: int, action: "Callable[..., None]", *arguments: "Any", rank: int = 0) -> None:
        """Ties go to the lower rank, and then to what was asked for first."""
        self._count += 1
        heapq.heappush(self._events, (time_us, rank, self._count, action, arguments))

    def next_us(self) -> "int | None":
        return self._events[0][0] if self._events else None

    def run_until(self, time_us: int) -> None:
        while self._events and self._events[0][0] <= time_us:
            self.now_us, _, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)
        self.now_us = max(self.now_us, time_us)
