"""The laptop's clock, for commands that wait on boards. A rehearsal puts the virtual boards' in its place."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class HostClock(Protocol):
    def utc_s(self) -> float: ...

    def sleep(self, duration_s: float) -> None: ...


class _WallClock:
    def utc_s(self) -> float:
        return time.time()

    def sleep(self, duration_s: float) -> None:
        time.sleep(duration_s)


_clocks: list[HostClock] = [_WallClock()]


def host_clock() -> HostClock:
    return _clocks[-1]


@contextmanager
def using_clock(clock: HostClock) -> Iterator[None]:
    _clocks.append(clock)
    try:
        yield
    finally:
        _clocks.remove(clock)
