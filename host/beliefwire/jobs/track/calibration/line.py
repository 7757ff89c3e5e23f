"""The robust line through readings and distances that starts the sensor fit, or shows it is hopeless."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import theilslopes

from beliefwire.errors import InputError
from beliefwire.formats.model import NOISE_LIMITS, SCALE_LIMITS, default_model
from beliefwire.jobs.track.calibration.survey import Survey
from beliefwire.reference.sensor import distance_term

_MAX_POINTS = 1000  # Theil-Sen looks at every pair.
# A slope needs distances that vary by this share of their mean.
_MIN_DISTANCE_VARIATION = 0.1
# Even Rayleigh fading leaves a median error under 4 dB at one distance.
_MAX_FADING_DB = 6.0


@dataclass(frozen=True)
class Line:
    offset: float
    scale: float
    typical_error: float
    scale_is_fitted: bool


def fit_line(survey: Survey, rng: np.random.Generator) -> Line:
    kind = survey.recording.sensor_kind
    terms = distance_term(kind, survey.distances_m)
    scale_is_fitted = bool(survey.distances_m.std() > _MIN_DISTANCE_VARIATION * survey.distances_m.mean())
    scale = default_model(kind).sensor.scale
    if scale_is_fitted:
        scale = _median_slope(terms, survey.readings, rng)
        _refuse_senseless_scale(survey, scale)
    offset = float(np.median(survey.readings - scale * terms))
    typical_error = float(np.median(np.abs(survey.readings - offset - scale * terms)))
    if kind == "rssi" and not scale_is_fitted and typical_error > _MAX_FADING_DB:
        raise _senseless(
            survey, f"at one distance, half the readings stray by {typical_error:.0f} dB or more"
        )
    return Line(offset, scale, max(typical_error, NOISE_LIMITS[kind][0]), scale_is_fitted)


def _median_slope(
    terms: NDArray[np.float64], readings: NDArray[np.float64], rng: np.random.Generator
) -> float:
    rows = np.r_[rng.permutation(len(terms))[:_MAX_POINTS], terms.argmin(), terms.argmax()]
    return float(theilslopes(readings[rows], terms[rows]).slope)


def _refuse_senseless_scale(survey: Survey, scale: float) -> None:
    kind = survey.recording.sensor_kind
    low, high = SCALE_LIMITS[kind]
    if low <= scale <= high:
        return
    if kind == "range":
        finding = f"ranges change by {scale:.3g} m per metre of true distance, and should by about 1"
    else:
        finding = (
            f"signal strength changes by {scale:+.1f} dB per tenfold distance, "
            f"and should fall by {-high:.0f} to {-low:.0f} dB"
        )
    raise _senseless(survey, finding)


def _senseless(survey: Survey, finding: str) -> InputError:
    return InputError(
        f"{survey.recording.folder}: the fit makes no sense: {finding}. Check the units, that each mote "
        "has its own position in motes.csv, and that truth and readings share one clock"
    )
