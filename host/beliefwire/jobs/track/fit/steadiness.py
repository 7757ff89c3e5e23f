"""What the beliefs show by themselves: time spent lost, restarts and leaps."""

from dataclasses import dataclass

import numpy as np

from beliefwire.jobs.track.fit.evidence import Beliefs, Site, squared_deviations
from beliefwire.jobs.track.fit.residuals import travel_m
from beliefwire.reference.step import STRETCH_DOUBT, is_forgotten
from beliefwire.results.fit import Finding

_MOST_LOST_SHARE = 0.15
_LONGEST_HELD_S = 5.0  # a longer pause in the readings is not time spent lost
_LEAP_S = 1.0
_LEAP_DEVIATIONS = 5.0
_MOST_LEAPING_SHARE = 0.25


@dataclass(frozen=True)
class Steadiness:
    lost_share: float
    restarts: int
    leaping_share: float
    speed_m_s: float
    """That the track passes a quarter of the time."""


def measure_steadiness(site: Site, beliefs: Beliefs) -> Steadiness:
    ages_s = np.diff(beliefs.times_s)
    held_s = np.minimum(ages_s, _LONGEST_HELD_S) + 1e-9
    earlier, later = beliefs.only(beliefs.held_at(beliefs.times_s[1:] - _LEAP_S)), beliefs.only(np.s_[1:])
    moves_m, taken_s = later.means_m - earlier.means_m, later.times_s - earlier.times_s
    allowed_m2 = travel_m(site, taken_s)[:, None, None] ** 2 * np.eye(2)
    leaps = squared_deviations(moves_m, earlier.covariances_m2 + later.covariances_m2 + allowed_m2)
    return Steadiness(
        lost_share=float(np.average(beliefs.doubts[:-1] >= STRETCH_DOUBT, weights=held_s)),
        restarts=sum(map(is_forgotten, ages_s.tolist(), beliefs.doubts[:-1].tolist())),
        leaping_share=float(np.average(leaps > _LEAP_DEVIATIONS**2, weights=held_s)),
        speed_m_s=float(np.quantile(np.linalg.norm(moves_m, axis=1) / np.maximum(taken_s, _LEAP_S), 0.75)),
    )


def check_steadiness(site: Site, steadiness: Steadiness) -> list[Finding]:
    if steadiness.leaping_share > _MOST_LEAPING_SHARE:
        return [too_fast(site, steadiness.speed_m_s)]
    if steadiness.lost_share > _MOST_LOST_SHARE:
        text = (
            f"The motes were searching for the target {steadiness.lost_share:.0%} of the time. "
            "Check the anchors' positions and the target's speed, then calibrate on this site."
        )
        return [Finding("lost", text)]
    return []


def too_fast(site: Site, speed_m_s: float) -> Finding:
    key = "wander_m_per_sqrt_s" if site.motion.kind == "random_walk" else "speed_m_s"
    text = (
        f"The target is too fast for the model: it moves at about {speed_m_s:.2g} m/s, and the belief falls "
        f"behind. Raise {key} under [motion] to about that, or calibrate on a walk at this pace."
    )
    return Finding("speed", text)
