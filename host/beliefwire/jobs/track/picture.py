"""Beliefs and their fit, as plain data for the live page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from beliefwire.api.codec import decode
from beliefwire.api.mixture import Mixture
from beliefwire.control.live.picture import Data
from beliefwire.jobs.track.accuracy import SETTLE_S, credible_ellipse
from beliefwire.jobs.track.fit.evidence import Beliefs, Site
from beliefwire.jobs.track.fit.verdict import judge_beliefs
from beliefwire.reference.prediction import Moments
from beliefwire.reference.widening import Widening
from beliefwire.results.fit import Fit
from bw_shared.track.belief import Belief

TRAIL_S = 60.0

_STALE_BELIEF_S = 30.0

Bounds = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Held:
    """A belief that the network held from `time_s`. Its sender leads."""

    time_s: float
    belief: Belief
    bounds: Bounds
    widening: Widening


def belief_picture(track: Sequence[Held], now_s: float, ended: str = "") -> Data | None:
    """The last belief, with the way that led to it at a point a second. `ended` says why none will follow."""
    if not (decoded := _trail(track)):
        return None
    held, mixture = decoded[-1]
    means_m, covariances = mixture.means, mixture.covariances
    ellipses = [credible_ellipse(covariance, 0.9) for covariance in covariances]
    return {
        "age_s": max(now_s - held.time_s, 0),
        "outdated": ended or ("Out of date" if now_s - held.time_s > _STALE_BELIEF_S else ""),
        "leader": held.belief.sender,
        "spread_m": math.sqrt(Moments.of_mixture(mixture).covariance.trace()),
        "trail_m": [(each.weights @ each.means).tolist() for _, each in decoded],
        "ellipses": [
            {
                "weight": float(weight),
                "centre_m": mean_m.tolist(),
                "radii_m": radii_m.tolist(),
                "degrees": degrees,
            }
            for weight, mean_m, (radii_m, degrees) in zip(mixture.weights, means_m, ellipses, strict=True)
        ],
    }


def fit_picture(fit: Fit) -> Data:
    return {"fits": fit.fits, "headline": fit.headline, "lines": fit.lines}


def overheard_fit(site: Site, track: Sequence[Held]) -> Data | None:
    """Of the last minute's beliefs, once the network has had time to settle."""
    decoded = _trail(track)
    if not decoded or decoded[-1][0].time_s - decoded[0][0].time_s < 2 * SETTLE_S:
        return None
    moments = [Moments.of_mixture(mixture) for _, mixture in decoded]
    beliefs = Beliefs(
        np.array([held.time_s for held, _ in decoded]),
        np.array([each.mean for each in moments]),
        np.array([each.covariance for each in moments]),
        np.array([held.belief.doubt for held, _ in decoded]),
    )
    return fit_picture(judge_beliefs(site, beliefs.since(beliefs.times_s[0] + SETTLE_S)))


def _trail(track: Sequence[Held]) -> list[tuple[Held, Mixture]]:
    recent = [held for held in track if held.time_s >= track[-1].time_s - TRAIL_S]
    chosen = {math.floor(held.time_s): held for held in recent}.values()
    return [
        (held, mixture)
        for held in chosen
        if (mixture := _decoded(held.belief.message, held.bounds, held.widening))
    ]


@lru_cache(maxsize=256)
def _decoded(message: bytes, bounds: Bounds, widening: Widening) -> Mixture | None:
    """In x and y, as it is reported."""
    try:
        sent = decode(message, bounds=bounds)
    except ValueError:  # the motes drop it too
        return None
    mean_m = sent.weights @ sent.means[:, :2]
    means_m = mean_m + widening.factor * (sent.means[:, :2] - mean_m)
    return Mixture(sent.weights, means_m, widening.reported(sent.covariances[:, :2, :2]))
