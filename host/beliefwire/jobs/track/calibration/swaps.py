"""Finds two motes that stand in each other's places, by whose distances their readings follow."""

import math

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.errors import InputError
from beliefwire.formats.model import NOISE_LIMITS, default_model
from beliefwire.jobs.track.calibration.survey import Survey
from beliefwire.reference.sensor import distance_term

# In nats. About one true layout in 400 loses by this much on simulated sites, and none on the public walks.
_LEAST_EVIDENCE = 4.0
_ODDS_PER_PAIR = 4
_MOST_READINGS = 500  # of each mote
# Readings this close in time or in place count as one, since their errors repeat.
_LASTING_S, _LASTING_M = 2.0, 1.5


class SwappedError(InputError):
    """Two motes have each other's positions, which no model can make up for."""

    def __init__(self, one: str, other: str) -> None:
        super().__init__(
            f"The fit makes no sense unless {one!r} and {other!r} stand in each other's places. "
            "Check their positions."
        )


def swap_evidence(mote_count: int) -> float:
    """By how many nats a swap must win. The more pairs are tried, the more one may win by chance."""
    return max(_LEAST_EVIDENCE, math.log1p(_ODDS_PER_PAIR * math.comb(mote_count, 2)))


def refuse_swaps(survey: Survey) -> None:
    names = survey.recording.mote_names
    gains = np.array([_gains(survey, mote) for mote in range(len(names))])
    evidence = np.where((gains > 0) & (gains.T > 0), gains + gains.T, 0)
    one, other = np.unravel_index(evidence.argmax(), evidence.shape)
    if evidence[one, other] > swap_evidence(len(names)):
        raise SwappedError(names[one], names[other])


def _gains(survey: Survey, mote: int) -> Floats:
    """The log likelihood of this mote's readings at each mote's place over its own, for Laplace errors."""
    recording, kind = survey.recording, survey.recording.sensor_kind
    rows = np.flatnonzero(recording.mote_indices == mote)
    if not rows.size:
        return np.zeros(len(recording.mote_names))
    rows = rows[:: len(rows) // _MOST_READINGS + 1]
    distances_m = np.linalg.norm(survey.positions_m[rows] - recording.mote_positions_m[:, None], axis=2)
    errors = survey.readings[rows] - default_model(kind).sensor.scale * distance_term(kind, distances_m)
    widths = np.abs(errors - np.median(errors, axis=1, keepdims=True)).mean(axis=1) + NOISE_LIMITS[kind][0]
    blocks = recording.times_s[rows] // _LASTING_S, survey.positions_m[rows, :2] // _LASTING_M
    independent = min(len(np.unique(each, axis=0)) for each in blocks)
    return np.asarray(independent * np.log(widths[mote] / widths))
