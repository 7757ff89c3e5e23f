"""Motes measure whole numbers. This is how those stand for ranges and features in their own units."""

import math
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat

from beliefwire.formats.runs.manifest import job_setting

READING_UNITS = {"range": 1000, "rssi": 100}  # a mote's units in a metre, or in a dB
MOST_FEATURES = 8
MOST_COUNTS = (1 << 29) - 1

_DIGITS = 4
_MOST_DECIMALS = 200


class Feature(BaseModel):
    """Its value is `origin` plus the mote's count divided by 10 to the `decimals`."""

    name: str
    decimals: int = Field(ge=-_MOST_DECIMALS, le=_MOST_DECIMALS)
    origin: FiniteFloat = 0.0

    @classmethod
    def resolving(cls, name: str, values: NDArray[np.float64], span: float) -> Self:
        """A sensor fine enough to tell 10,000 steps across `span`."""
        decimals = min(_DIGITS - math.floor(math.log10(span or 1)), _MOST_DECIMALS)
        middle = float(np.quantile(values, 0.5, method="lower"))
        fits = np.ptp(values) > 0 and abs(middle) * 10.0**decimals < MOST_COUNTS / 2
        return cls(name=name, decimals=decimals, origin=0.0 if fits else middle)


def bulk_span(values: NDArray[np.float64]) -> float:
    """The range of all but the rarest values, or else of all."""
    return float(np.ptp(np.quantile(values, [0.02, 0.98], method="nearest")) or np.ptp(values))


def to_counts(features: list[Feature], values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Like a real sensor, it saturates."""
    origins, gains = _origins_and_gains(features)
    return np.asarray(np.rint(np.clip((values - origins) * gains, -MOST_COUNTS, MOST_COUNTS)), dtype=np.int64)


def to_values(features: list[Feature], counts: NDArray[Any]) -> NDArray[np.float64]:
    origins, gains = _origins_and_gains(features)
    return np.asarray(origins + np.rint(counts) / gains)


def feature_settings(features: list[Feature]) -> dict[str, Any]:
    """For a run's manifest."""
    return {"features": [feature.model_dump() for feature in features]}


def run_features(job_settings: dict[str, Any]) -> list[Feature]:
    """From a run's manifest."""
    kind = Annotated[list[Feature], Field(min_length=1)]
    return list(job_setting(job_settings, "features", kind, "give each one's name and decimals"))


def _origins_and_gains(features: list[Feature]) -> NDArray[np.float64]:
    return np.array([[feature.origin, 10.0**feature.decimals] for feature in features]).T
