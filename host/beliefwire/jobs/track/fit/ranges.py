"""Faults of ranges. Three or more locate the target by themselves, which gives a second opinion."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_opening

from beliefwire.jobs.track.fit.evidence import Beliefs, Readings, Site, squared_deviations
from beliefwire.jobs.track.fit.explanations import Ranges, best_explanation
from beliefwire.jobs.track.fit.fixes import Fixes
from beliefwire.jobs.track.fit.residuals import travel_m
from beliefwire.jobs.track.fit.snapshots import take_snapshots
from beliefwire.jobs.track.fit.steadiness import too_fast
from beliefwire.results.fit import Finding

# How many times smaller an explanation must make the ranges' disagreement.
_DECISIVE = 3.0
_PLAUSIBLE = 1.4
# Of the fixes, those within the belief's 90% region: where a cause is known, and where none is.
_LEAST_HELD = 0.65
_LEAST_HELD_UNEXPLAINED = 0.5
_FAR_DEVIATIONS = 4.0
_SPELL_FIXES = 4
_MOST_SPELL_SHARE = 0.07
_PACE_S = 1.0
_TAG_LOOK_BACK = 4
_TAG_JUMP_RATIO = 8.0


def check_sign(readings: Readings) -> list[Finding]:
    if np.median(readings.values) >= 0:
        return []
    text = f"{np.mean(readings.values < 0):.0%} of the ranges are negative. Check the sign and the column."
    return [Finding("sign", text)]


def check_tags(site: Site, readings: Readings) -> list[Finding]:
    """Two tags make most anchors' ranges jump away and back, all the time. Walls do so only now and then."""
    jumps_m, is_flickering = [], []
    for anchor in range(len(site.names)):
        values = readings.values[readings.anchors == anchor]
        if len(values) > 3 * _TAG_LOOK_BACK:
            recent = sliding_window_view(values, _TAG_LOOK_BACK + 1)
            steps_m = np.abs(recent[:, :-1] - recent[:, -1:])
            jump_m, return_m = np.quantile(steps_m[:, -1], 0.75), np.median(steps_m.min(axis=1))
            jumps_m.append(jump_m)
            is_flickering.append(
                jump_m > max(_TAG_JUMP_RATIO * return_m, 3 * site.widths(np.median(values))[0])
            )
    if 2 * sum(is_flickering) <= len(is_flickering):
        return []
    text = (
        f"The ranges keep jumping by about {np.median(jumps_m):.2g} m and back, as if they were of several "
        "tags. A run follows one target: keep the readings of one tag, or turn the others off."
    )
    return [Finding("tags", text)]


def explain(
    ranges: Ranges, fixes: Fixes, beliefs: Beliefs, suspects: list[int], is_suspect: bool
) -> list[Finding]:
    """For ranges that disagree. In a run that `is_suspect` already, less evidence will name a cause."""
    best = best_explanation(ranges, suspects)
    gain = fixes.disagreement_m / best.fixes.disagreement_m
    if gain >= _DECISIVE:
        is_beyond_model = fixes.disagreement_m > ranges.site.widths(ranges.typical_m)[1]
        is_misfit = best.is_gross or is_beyond_model or _held_share(best.fixes, beliefs) < _LEAST_HELD
        return [Finding(best.cause, best.text, bool(is_misfit or is_suspect))]
    return [Finding(best.cause, best.text)] if is_suspect and gain >= _PLAUSIBLE else []


def check_following(site: Site, fixes: Fixes, beliefs: Beliefs, readings: Readings) -> list[Finding]:
    """For ranges that agree: does the belief keep up with them?"""
    held = _held_share(fixes, beliefs)
    if held >= _LEAST_HELD:
        return _check_spells(fixes, beliefs)
    before, after = (take_snapshots(site, readings, beliefs.times_s + lag_s) for lag_s in (-_PACE_S, 0))
    is_read = before.is_read & after.is_read & (before.anchors == after.anchors)
    moves_m = (is_read * np.abs(after.values - before.values)).max(axis=1)
    move_m = float(np.quantile(moves_m, _LEAST_HELD))
    if move_m > 2 * travel_m(site, np.array(_PACE_S)) + 3 * fixes.disagreement_m:
        return [too_fast(site, move_m / _PACE_S)]
    if held >= _LEAST_HELD_UNEXPLAINED:
        return _check_spells(fixes, beliefs)
    text = (
        f"The ranges agree on where the target is, but the belief is elsewhere {1 - held:.0%} of the time. "
        "The target may be too far outside the anchors, or these too nearly in a line: spread them round "
        "its path. Otherwise calibrate on a walk like this one."
    )
    return [Finding("astray", text)]


def _check_spells(fixes: Fixes, beliefs: Beliefs) -> list[Finding]:
    """One far fix is an outlier among the ranges. Several in a row are a track that went astray."""
    covariances_m2 = beliefs.covariances_m2 + fixes.covariances_m2
    is_far = (
        squared_deviations(fixes.positions_m[:, :2] - beliefs.means_m, covariances_m2) > _FAR_DEVIATIONS**2
    )
    in_spell = binary_opening(is_far, np.ones(_SPELL_FIXES, bool))
    if not in_spell.any():
        return []
    text = (
        f"The belief was far from where the ranges put the target for {in_spell.mean():.0%} of the time, "
        f"first at {beliefs.times_s[in_spell][0]:.0f} s. Spread the anchors round the path, or calibrate "
        "on a walk like this one."
    )
    return [Finding("astray", text, is_misfit=bool(in_spell.mean() > _MOST_SPELL_SHARE))]


def _held_share(fixes: Fixes, beliefs: Beliefs) -> float:
    return float(beliefs.hold(fixes.positions_m[:, :2], fixes.covariances_m2).mean())
