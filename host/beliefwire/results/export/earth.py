"""Puts a run's metres and seconds back on the Earth and the calendar."""

from datetime import UTC, datetime

import numpy as np
import pymap3d
from numpy.typing import ArrayLike

from beliefwire.formats.gpx import Degrees

_DECIMALS = 8  # about a millimetre
_UNIX_TIMES_S = (1e9, 1e10)  # from 2001. A smaller time counts from some moment of the user's own


def to_degrees(positions_m: ArrayLike, origin: Degrees) -> list[list[float]]:
    """Latitude and longitude for each x and y. It undoes the survey, which projects the ground on a plane."""
    east_m, north_m = np.reshape(positions_m, (-1, 2)).T
    up_m = np.zeros(len(east_m))
    for _ in range(3):  # the ground curves away below that plane
        latitudes, longitudes, heights_m = pymap3d.enu2geodetic(east_m, north_m, up_m, *origin, 0)
        up_m = up_m - heights_m
    return [[round(float(each), _DECIMALS) for each in row] for row in np.c_[latitudes, longitudes]]


def to_utc(time_s: float) -> datetime | None:
    is_unix = _UNIX_TIMES_S[0] <= time_s <= _UNIX_TIMES_S[1]
    return datetime.fromtimestamp(round(time_s, 3), UTC) if is_unix else None


def utc_text(time_s: float) -> str | None:
    moment = to_utc(time_s)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else None
