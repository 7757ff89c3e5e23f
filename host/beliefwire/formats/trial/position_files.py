"""Reads a file of surveyed points: GPX waypoints, or a table in metres or degrees."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from beliefwire.errors import InputError
from beliefwire.formats.gpx import Degrees, read_gpx
from beliefwire.formats.names import plain_spelling
from beliefwire.formats.recording import MAX_COORDINATE_M
from beliefwire.formats.tables import Table, read_table

_LATITUDE_KEYS = ("latitude", "lat", "latitude_deg", "lat_deg")
_LONGITUDE_KEYS = ("longitude", "lon", "lng", "long", "longitude_deg", "lon_deg")


@dataclass(frozen=True)
class Point:
    """In metres or in degrees, never both."""

    east_north_m: tuple[float, float] | None = None
    degrees: Degrees | None = None
    z_m: float = 0.0


def read_points(path: Path) -> dict[str, set[Point]]:
    """By name. A name may stand for several points, which matters only if a mote has it."""
    suffix = path.suffix.lower()
    if suffix not in (".gpx", ".csv", ".tsv", ".txt"):
        raise InputError(f"{path}: positions are read from a .gpx or .csv file")
    points: dict[str, set[Point]] = {}
    for name, point in _waypoints(path) if suffix == ".gpx" else _rows(path):
        points.setdefault(name, set()).add(point)
    return points


def _waypoints(path: Path) -> Iterator[tuple[str, Point]]:
    """Elevations are left out: a phone's err by more than anchors differ."""
    for waypoint in read_gpx(path).waypoints:
        yield plain_spelling(waypoint.name or ""), Point(degrees=(waypoint.latitude, waypoint.longitude))


def _rows(path: Path) -> Iterator[tuple[str, Point]]:
    table = read_table(path, ["mote", "name", "x_m", "y_m", *_LATITUDE_KEYS, *_LONGITUDE_KEYS])
    names = table.names("name" if "name" in table.keys and "mote" not in table.keys else "mote")
    heights_m = table.numbers("z_m", MAX_COORDINATE_M).tolist() if table.has_heights() else [0.0] * len(names)
    if any(key in table.keys for key in _LATITUDE_KEYS + _LONGITUDE_KEYS):
        for name, place, z_m in zip(names, _degrees(table), heights_m, strict=True):
            yield name, Point(degrees=place, z_m=z_m)
    else:
        east_m, north_m = (table.numbers(key, MAX_COORDINATE_M).tolist() for key in ("x_m", "y_m"))
        for name, x_m, y_m, z_m in zip(names, east_m, north_m, heights_m, strict=True):
            yield name, Point((x_m, y_m), z_m=z_m)


def _degrees(table: Table) -> list[Degrees]:
    if "x_m" in table.keys:
        raise table.header_error("there are columns of both metres and degrees; keep one kind")
    latitude, longitude = (
        next((key for key in keys if key in table.keys), keys[0])
        for keys in (_LATITUDE_KEYS, _LONGITUDE_KEYS)
    )
    return list(zip(table.latitudes(latitude).tolist(), table.numbers(longitude, 180).tolist(), strict=True))
