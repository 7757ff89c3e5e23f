"""The sensor model of docs/tracking.md, in floats. Readings are in metres or dB, by kind."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from beliefwire.api.mixture import Floats

SensorKind = Literal["range", "rssi"]

MIN_DISTANCE_M = 0.1
MAX_ERROR_WIDTHS = 32.0


@dataclass(frozen=True)
class SensorModel:
    kind: SensorKind
    offset: float
    scale: float
    noise_below: float
    noise_above: float
    growth_below: float
    growth_above: float
    tail_dof: int
    trust: float
    mote_offsets: dict[str, float] = field(default_factory=dict)


def distances_m(positions_m: Floats, height_m: float, mote_position_m: Floats) -> Floats:
    """Distance in three dimensions from a mote to each row, whose first two columns are x and y."""
    dx = positions_m[..., 0] - mote_position_m[0]
    dy = positions_m[..., 1] - mote_position_m[1]
    return np.asarray(np.sqrt(dx * dx + dy * dy + (height_m - mote_position_m[2]) ** 2))


def distance_term(kind: SensorKind, distance_m: Floats) -> Floats:
    """What the expected reading is a straight line in."""
    return distance_m if kind == "range" else np.log10(np.maximum(distance_m, MIN_DISTANCE_M))


def expected_reading(sensor: SensorModel, distance_m: Floats, mote: str | None = None) -> Floats:
    """A mote that has no offset of its own, or no mote, gets the common offset alone."""
    offset = sensor.offset + (0.0 if mote is None else sensor.mote_offsets.get(mote, 0.0))
    return offset + sensor.scale * distance_term(sensor.kind, distance_m)


def reading_blur(sensor: SensorModel, motion_spread_m: float, mean_distance_m: float) -> float:
    """The spread that motion since a late reading adds to it, at the distance of the belief's mean."""
    if sensor.kind == "range":
        return motion_spread_m * abs(sensor.scale)
    return motion_spread_m * abs(sensor.scale) / (float(np.log(10)) * max(mean_distance_m, MIN_DISTANCE_M))


def error_widths(sensor: SensorModel, distance_m: Floats, blur: float) -> tuple[Floats, Floats]:
    """The scale of a reading's error below what is expected, and above."""
    below = np.hypot(sensor.noise_below, blur) + sensor.growth_below * distance_m
    return below, np.hypot(sensor.noise_above, blur) + sensor.growth_above * distance_m


def log_likelihood(
    sensor: SensorModel,
    reading: float | Floats,
    distance_m: Floats,
    mote: str | None = None,
    blur: float = 0.0,
) -> Floats:
    """The log likelihood of `reading` at each distance, up to a constant."""
    error = reading - expected_reading(sensor, distance_m, mote)
    below, above = error_widths(sensor, distance_m, blur)
    widths = np.minimum(np.abs(error) / np.where(error < 0, below, above), MAX_ERROR_WIDTHS)
    dof = sensor.tail_dof
    return np.asarray(
        sensor.trust * (-(dof + 1) / 2 * np.log1p(widths * widths / dof) - np.log(below + above))
    )
