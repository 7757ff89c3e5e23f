"""Turns positions, however they were taken, into metres east, north and up."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pymap3d
from numpy.typing import NDArray

from beliefwire.errors import InputError
from beliefwire.formats.gpx import Degrees
from beliefwire.formats.recording import MAX_DISTANCE_M
from beliefwire.formats.trial.position_files import Point, read_points
from beliefwire.formats.trial.schema import MoteSection, SiteSection

Position = tuple[float, float, float]

# South, north, west and east of where each region is mostly used. They serve only to notice a swap.
_HOMELANDS = {"EU868": (34, 72, -25, 45), "US915": (-56, 72, -170, -34), "AS923": (-48, 46, 92, 180)}


@dataclass(frozen=True)
class Survey:
    positions_m: dict[str, Position]
    """By name, for the motes that have been placed."""
    origin: Degrees | None
    """Where x = y = 0 is on the Earth, if that is known."""


def survey(motes: list[MoteSection], site: SiteSection, region: str | None, folder: Path) -> Survey:
    points = {mote.name: point for mote in motes if (point := _own_point(mote))}
    points |= _from_file([mote for mote in motes if mote.name not in points], site, folder)
    flat = {name: point.east_north_m for name, point in points.items() if point.east_north_m}
    places = {name: point.degrees for name, point in points.items() if point.degrees}
    origin = site.degrees
    if places:
        if flat and not origin:
            raise InputError(
                f"{next(iter(flat))!r} is placed in metres and {next(iter(places))!r} in degrees. To mix "
                "them, give the latitude and longitude of x = y = 0 under [site]."
            )
        if not origin:
            origin = _most_central(list(places.values()))
            _refuse_swapped_site(origin, region)
        flat |= {name: _east_north_m(name, place, origin) for name, place in places.items()}
    positions_m = {
        mote.name: (*flat[mote.name], points[mote.name].z_m if mote.z_m is None else mote.z_m)
        for mote in motes
        if mote.name in flat
    }
    if positions_m and np.ptp(list(positions_m.values()), axis=0).max() > MAX_DISTANCE_M:
        raise InputError(f"the site is wider than the limit of {MAX_DISTANCE_M:,.0f} m")
    return Survey(positions_m, origin)


def breadth(positions_m: NDArray[np.float64]) -> float:
    """The spread across the best straight line as a share of the spread along it, seen from above."""
    along, across = np.linalg.svd(positions_m[:, :2] - positions_m[:, :2].mean(axis=0), compute_uv=False)
    return float(across / along) if along else 0.0


def _own_point(mote: MoteSection) -> Point | None:
    if mote.x_m is not None and mote.y_m is not None:
        return Point((mote.x_m, mote.y_m))
    return Point(degrees=mote.degrees) if mote.degrees else None


def _from_file(motes: list[MoteSection], site: SiteSection, folder: Path) -> dict[str, Point]:
    if site.positions is None:
        if named := [mote.name for mote in motes if mote.waypoint]:
            raise InputError(f"{named[0]!r} names a waypoint, but [site] names no file of positions")
        return {}
    path = folder / site.positions
    points = read_points(path)
    in_any_case: dict[str, set[Point]] = {}  # a GPS unit may have only capitals
    for name, found in points.items():
        in_any_case.setdefault(name.casefold(), set()).update(found)
    placed = {}
    for mote in motes:
        wanted = mote.waypoint or mote.name
        found = points.get(wanted) or in_any_case.get(wanted.casefold(), set())
        if len(found) > 1:
            raise InputError(f"{path} has {len(found)} points called {wanted!r}; keep one")
        if found:
            placed[mote.name] = next(iter(found))
        elif mote.waypoint or mote.role == "anchor":
            raise InputError(
                f"{path} has no point called {wanted!r}, only {sorted(points)!r:.300}. "
                f'Give {mote.name!r} a position, or name its point with waypoint = "..."'
            )
    return placed


def _offset_m(place: Degrees, origin: Degrees) -> NDArray[np.float64]:
    return np.array(pymap3d.geodetic2enu(*place, 0, *origin, 0))


def _most_central(places: list[Degrees]) -> Degrees:
    """One of the places themselves, so that a stray one cannot drag the origin away from the rest."""
    points = np.array([pymap3d.geodetic2ecef(*place, 0) for place in places])
    return places[int(np.linalg.norm(points[:, None] - points, axis=2).sum(axis=1).argmin())]


def _east_north_m(name: str, place: Degrees, origin: Degrees) -> tuple[float, float]:
    offset_m = _offset_m(place, origin)
    distance_m = np.linalg.norm(offset_m)
    swapped_m = np.linalg.norm(_offset_m(place[::-1], origin)) if abs(place[1]) <= 90 else np.inf
    if swapped_m < min(distance_m / 10, MAX_DISTANCE_M):
        raise InputError(
            f"the latitude and longitude of {name!r} look swapped: they put it "
            f"{distance_m / 1000:,.1f} km from the rest of the site"
        )
    if distance_m > MAX_DISTANCE_M:
        raise InputError(
            f"{name!r} is {distance_m / 1000:,.0f} km from the rest of the site. Is a sign or a digit wrong? "
            "South and west are negative"
        )
    return round(float(offset_m[0]), 3), round(float(offset_m[1]), 3)


def _refuse_swapped_site(origin: Degrees, region: str | None) -> None:
    homelands = [_HOMELANDS[region]] if region in _HOMELANDS else _HOMELANDS.values()

    def at_home(latitude: float, longitude: float) -> bool:
        return any(s <= latitude <= n and w <= longitude <= e for s, n, w, e in homelands)

    if not at_home(*origin) and at_home(*origin[::-1]):
        raise InputError(
            f"latitudes and longitudes look swapped: the site is at latitude {origin[0]:.2f}, longitude "
            f"{origin[1]:.2f}. If that is right, confirm it by giving both under [site]."
        )
