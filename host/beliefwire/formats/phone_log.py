"""A phone's log as a table: times, latitudes and longitudes among any other columns."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.formats.tables import MAX_MEGABYTES, Table, is_number
from beliefwire.formats.text import read_text
from beliefwire.formats.times import zoned_times_s

HEADINGS = ("lat", "latitude", "lon", "longitude")

_UNIT = r"(_(deg|degrees|°))?"
_LATITUDE = re.compile(rf"(location_?)?lat(itude)?{_UNIT}")
_LONGITUDE = re.compile(rf"(location_?)?(lon|lng|long|longitude){_UNIT}")
_TIME = re.compile(r"(date_?)?time(stamp)?(_(utc|s|ms|us|ns))?")
_UNIX_S = (1e9, 1e10)  # from 2001 to 2286, so that a count's size tells its unit
_UNITS_PER_S = (1, 1e3, 1e6, 1e9)


def is_in_degrees(table: Table) -> bool:
    return "x_m" not in table.keys and any(map(_LATITUDE.fullmatch, table.keys))


def read_fixes(table: Table, say: Callable[[str], None]) -> Floats:
    """Rows of UTC, latitude and longitude."""
    time, latitude, longitude = (
        next(filter(pattern.fullmatch, table.keys), usual)
        for pattern, usual in ((_TIME, "time"), (_LATITUDE, "lat"), (_LONGITUDE, "lon"))
    )
    time = "time_s" if "time_s" in table.keys else time
    columns = [table.cells(key) for key in (time, latitude, longitude)]
    has_fix = [any(place) for _, *place in zip(*columns, strict=True)]
    if _may_end_within(table, max(map(table.keys.index, (time, latitude, longitude)))):
        has_fix[-1] = False
    if not any(has_fix):
        raise table.error(0, "no row has a position")
    if not all(has_fix):
        first = table.lines[has_fix.index(False)]
        count = has_fix.count(False)
        say(f"{table.path.name}: {count:,} row(s) without a whole fix were dropped, from line {first}.")
    kept = np.flatnonzero(has_fix).tolist()
    table = replace(table, lines=[table.lines[row] for row in kept], rows=[table.rows[row] for row in kept])
    return np.column_stack([_times_s(table, time), table.latitudes(latitude), table.numbers(longitude, 180)])


def _may_end_within(table: Table, last_needed: int) -> bool:
    """Whether the app stopped in the last row, before it had written out the columns that matter."""
    if len(table.rows) < 2 or read_text(table.path, MAX_MEGABYTES).endswith(("\n", "\r")):
        return False
    before, last = ("".join(row[last_needed:]) for row in table.rows[-2:])
    return not any(table.rows[-1][last_needed + 1 :]) and len(last) < len(before)


def _times_s(table: Table, key: str) -> Floats:
    if not is_number(table.cells(key)[0]):
        return zoned_times_s(table, key)
    counts = table.numbers(key, np.inf)
    for per_s in _UNITS_PER_S:
        if _UNIX_S[0] <= counts.min() / per_s and counts.max() / per_s < _UNIX_S[1]:
            return counts / per_s
    raise table.error(0, f"{key} is not Unix time. Export the log with dates and times, or as GPX")
