"""The widening that makes the reported 90% region honest. It cannot change the track, so needs no rerun."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

import numpy as np

from beliefwire.formats.model import MAX_WIDENING_FLOOR_M
from beliefwire.jobs.track.calibration.score import Score
from beliefwire.reference.widening import Widening

_WANTED_COVERAGE = 0.9
# A region can hold the truth by being too long, though it is too thin, and then fails on the next walk. So
# each axis's own 90% interval must hold too.
_AXIS_SQUARED_DEVIATIONS = 1.645**2
_AMPLE_COVERAGE = 0.975
_FACTORS = np.geomspace(1, 8, 25).round(2)
_TAIL_DOF = 4  # so that a spell of being lost does not choose the shape


def fit_widening(score: Score, independent_readings: float) -> Widening:
    """Of the factors, each with the least floor that it needs, the one that makes the errors likeliest.

    The fewer independent errors a walk holds, the less it says about the next, and the greater the margin.
    """
    margin = math.sqrt(_WANTED_COVERAGE * (1 - _WANTED_COVERAGE) / independent_readings)
    is_enough = partial(_is_enough, score, _WANTED_COVERAGE + margin)
    if is_enough(Widening()):
        return Widening()
    return min((_with_floor(float(factor), is_enough) for factor in _FACTORS), key=partial(_cost, score))


def _is_enough(score: Score, axis_coverage: float, widening: Widening) -> bool:
    coverage = score.coverage(widening)
    by_axis = np.mean(score.errors_m**2 <= _AXIS_SQUARED_DEVIATIONS * score.reported_m2(widening), axis=0)
    return coverage >= (_WANTED_COVERAGE if by_axis.min() >= axis_coverage else _AMPLE_COVERAGE)


def _with_floor(factor: float, is_enough: Callable[[Widening], bool]) -> Widening:
    floors_mm = range(round(1000 * MAX_WIDENING_FLOOR_M))
    floor_mm = bisect_left(floors_mm, True, key=lambda mm: is_enough(Widening(factor, mm / 1000)))
    return Widening(factor, floor_mm / 1000)


def _cost(score: Score, widening: Widening) -> float:
    """Minus the log likelihood, for Student-t errors in two dimensions."""
    misfits = (_TAIL_DOF + 2) * np.log1p(score.squared_deviations(widening) / _TAIL_DOF)
    return float(misfits.sum() + np.log(score.reported_m2(widening)).sum()) / 2
