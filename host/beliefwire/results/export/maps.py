"""Paths and motes as GeoJSON (RFC 7946) and GPX 1.1. Neither has heights, as z = 0 is the user's choice."""

import json
from collections.abc import Iterator
from typing import Any

from beliefwire.api.mixture import Floats
from beliefwire.formats.gpx import Degrees, Point, gpx_text
from beliefwire.formats.runs.manifest import MoteEntry
from beliefwire.results.export.contents import Contents
from beliefwire.results.export.earth import to_degrees, to_utc, utc_text


def geojson(contents: Contents, motes: list[MoteEntry], origin: Degrees) -> str:
    features = []
    for kind, stretches in contents.paths.items():
        for rows in stretches:
            times_s = rows[:, 0].round(3).tolist()
            properties = {"kind": kind, "name": kind, "times_s": times_s}
            if all(times_utc := list(map(utc_text, times_s))):
                properties["times_utc"] = times_utc
            features.append(_feature(to_degrees(rows[:, 1:], origin), properties))
    for name, place in _places(motes, origin):
        properties = {"kind": "mote", "name": name}
        for key, value in contents.mote_properties.get(name, {}).items():
            while key in properties:
                key += "_"
            properties[key] = value
        features.append(_feature([place], properties))
    text = json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False)
    return text.replace("<", "\\u003c") + "\n"  # the same JSON, but safe to paste into a page's script


def gpx(contents: Contents, motes: list[MoteEntry], origin: Degrees) -> str:
    def segment(rows: Floats) -> list[Point]:
        timed = zip(to_degrees(rows[:, 1:], origin), map(to_utc, rows[:, 0].tolist()), strict=True)
        return [Point(latitude, longitude, time) for (latitude, longitude), time in timed]

    places = [Point(latitude, longitude, name=name) for name, (latitude, longitude) in _places(motes, origin)]
    return gpx_text(places, {kind: map(segment, stretches) for kind, stretches in contents.paths.items()})


def _places(motes: list[MoteEntry], origin: Degrees) -> Iterator[tuple[str, list[float]]]:
    return ((mote.name, to_degrees(mote.position_m[:2], origin)[0]) for mote in motes if mote.position_m)


def _feature(places: list[list[float]], properties: dict[str, Any]) -> dict[str, Any]:
    points = [[longitude, latitude] for latitude, longitude in places]
    shape, coordinates = ("LineString", points) if len(points) > 1 else ("Point", points[0])
    return {
        "type": "Feature",
        "geometry": {"type": shape, "coordinates": coordinates},
        "properties": properties,
    }
