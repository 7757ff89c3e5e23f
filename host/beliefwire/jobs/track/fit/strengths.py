"""Faults of signal strength. A weak beacon looks much like a distant one, so residuals do not show it."""

import numpy as np
from scipy.special import logsumexp

from beliefwire.api.mixture import Floats
from beliefwire.jobs.track.fit.evidence import Beliefs, Readings, Site, distances_m
from beliefwire.jobs.track.fit.snapshots import Snapshots
from beliefwire.results.fit import Finding

ALIKE_DB = 1.0  # antennas differ by more

_GRID_SIDE = 20
_GRID_MARGIN = 0.1
_SHIFTS_DB = range(-60, 61)
_MOST_SHIFT_DB = 7
_MOST_SHIFT_OUTSIDE_DB = 3  # once the track lies outside the anchors, since little more sends it far off
_OUTSIDE_RADII = 1.25
_AS_GOOD = 1.1  # times the beliefs' own residuals
_FARTHEST_RADII = 3.0
_MOST_SHARE = 0.25
_MOST_FAR_SHARE = 0.1


def check_sign(readings: Readings) -> list[Finding]:
    if np.median(readings.values) < 0:
        return []
    text = (
        f"The signal strengths are not negative: their median is {np.median(readings.values):.0f} dBm. "
        "Is the minus sign missing, or are they on another scale? Give rssi_dbm in dBm, such as -70."
    )
    return [Finding("sign", text)]


def check_level(site: Site, beliefs: Beliefs, snapshots: Snapshots) -> list[Finding]:
    """Would a beacon of another strength, among the anchors, explain the readings as well as the track?"""
    counts, anchors_m = snapshots.is_read.sum(axis=1), site.anchors_m[snapshots.anchors]
    low_m, high_m = site.anchors_m[:, :2].min(axis=0), site.anchors_m[:, :2].max(axis=0)
    margin_m = _GRID_MARGIN * (high_m - low_m).max()
    axes_m = np.linspace(low_m - margin_m, high_m + margin_m, _GRID_SIDE).T
    grid_m = np.stack(np.meshgrid(*axes_m), axis=-1).reshape(-1, 1, 1, 2)
    errors = snapshots.is_read * (snapshots.values - site.expected(distances_m(grid_m, anchors_m)))
    sums, squares = errors.sum(axis=2), (errors**2).sum(axis=2)
    own = snapshots.values - site.expected(distances_m(beliefs.means_m[:, None], anchors_m))
    own_db = np.sqrt(np.mean(own[snapshots.is_read] ** 2))
    noise_db = min(max(own_db, ALIKE_DB), site.sensor.noise_above)

    def costs(shift_db: float) -> Floats:
        return np.asarray(squares - 2 * shift_db * sums + shift_db**2 * counts)

    shift_db = max(_SHIFTS_DB, key=lambda each: logsumexp(-costs(each) / (2 * noise_db**2), axis=0).sum())
    shifted_db = np.sqrt(costs(shift_db).min(axis=0).sum() / (counts - 2).sum())
    is_pushed_out = (
        shift_db < -_MOST_SHIFT_OUTSIDE_DB and _share_beyond(site, beliefs, _OUTSIDE_RADII) > _MOST_SHARE
    )
    if not (is_pushed_out or abs(shift_db) > _MOST_SHIFT_DB) or shifted_db > _AS_GOOD * own_db:
        return []
    how, otherwise = (
        ("weaker", ", unless it really was far outside the anchors") if shift_db < 0 else ("stronger", "")
    )
    text = (
        f"The beacon is about {abs(shift_db)} dB {how} than the model says{otherwise}. "
        f"Calibrate with this beacon, or change at_1_m_dbm under [rssi] by {shift_db:+}."
    )
    return [Finding("beacon", text)]


def check_reach(site: Site, beliefs: Beliefs) -> list[Finding]:
    """Far away all anchors hear the same, and a few dB are the difference between near and far."""
    if (share := _share_beyond(site, beliefs, _FARTHEST_RADII)) <= _MOST_FAR_SHARE:
        return []
    away_m = np.linalg.norm(beliefs.means_m - site.centre_m, axis=1)
    text = (
        f"The target is out of range for {share:.0%} of the time: it seems up to "
        f"{away_m.max():,.0f} m from anchors that span {2 * site.radius_m:,.0f} m, too far for signal "
        "strength to give a bearing. Surround its path with anchors or, if it stayed among them, "
        "calibrate: the beacon is then weaker than the model says."
    )
    return [Finding("reach", text)]


def _share_beyond(site: Site, beliefs: Beliefs, radii: float) -> float:
    return float(np.mean(np.linalg.norm(beliefs.means_m - site.centre_m, axis=1) > radii * site.radius_m))
