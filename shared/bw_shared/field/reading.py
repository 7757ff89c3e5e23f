"""The reading that a mote has in use, which counts for less as it ages."""

from bw_shared.compat import const
from bw_shared.fixed import bit_length
from bw_shared.readings import is_usable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOUR_MS = const(3_600_000)
STALE_JUMPS = const(4)  # a reading is dropped once its place may have drifted this far


class HeldReading:
    def __init__(self, settings: "dict[str, Any]") -> None:
        self._settings = settings
        self._values: list[int] = []
        self._time_ms = 0
        self._gap_ms: int = settings["period_ms"]

    def take(self, time_ms: int, values: "list[int]") -> None:
        """One within half a deviation of the one in use only confirms it."""
        settings, held = self._settings, self._values
        if not is_usable(values, len(settings["noise"]), settings["codes"]):
            return
        if held:  # a sensor may keep a slower pace of its own, but one outage is not that
            self._gap_ms = max(min(time_ms - self._time_ms, 4 * self._gap_ms), settings["period_ms"])
        self._time_ms = time_ms
        for axis in range(len(values)):
            if not held or 2 * abs(values[axis] - held[axis]) > settings["noise"][axis]:
                self._values = values

    def inputs(self, now_ms: int) -> "list[int]":
        """For the leaf's step: the values, and then their age in ms if the next reading is overdue."""
        settings = self._settings
        age_ms = settings.get("age_ms")  # of a recording's moment, for which time stands still
        if age_ms is None:
            age_ms = now_ms - self._time_ms
            coarseness = max(bit_length(age_ms) - 2, 0)  # so that it is news only twice an octave
            age_ms = (age_ms >> coarseness) + 1 << coarseness if 2 * age_ms > 3 * self._gap_ms else 0
        if not (age_ms and self._values):
            return self._values
        for axis in range(len(self._values)):
            if settings["drift"][axis] * age_ms > STALE_JUMPS * settings["jump"][axis] * HOUR_MS:
                return []
        return self._values + [age_ms]
