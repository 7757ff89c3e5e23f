"""Ranges that contradict each other: which one change to the site or the model would reconcile them?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.optimize import minimize_scalar

from beliefwire.api.mixture import Floats
from beliefwire.jobs.track.fit.evidence import Site
from beliefwire.jobs.track.fit.fixes import Fixes, locate
from beliefwire.jobs.track.fit.snapshots import Snapshots

_UNITS = {
    1000.0: "the ranges in millimetres",
    100.0: "the ranges in centimetres",
    39.37: "the ranges in inches",
    10.0: "the ranges in decimetres",
    3.281: "the ranges in feet",
    2.0: "the ranges for the way there and back",
    0.3048: "the positions in feet",
    0.01: "the positions in centimetres",
    0.001: "the positions in millimetres",
}
_ROUGH_FACTORS = (1.0, 0.6, 1.5, 5.0, *_UNITS)  # from which the search starts
_MILD_FACTOR = 1.25  # a sensor's own scale is within this
_MOST_SUSPECTS = 4
_GROSS_SHIFT_RADII = 0.2
_CLEARLY_BETTER = 0.7  # of a simpler explanation's disagreement


@dataclass(frozen=True)
class Explanation:
    cause: str
    text: str
    fixes: Fixes
    is_gross: bool = False
    """A mistake, which is worth mending whatever it did to the track."""


@dataclass(frozen=True)
class Ranges:
    """Snapshots as the distances that the model takes them for. Each has three or more."""

    site: Site
    snapshots: Snapshots
    factor: float = 1.0
    offset_m: float = 0.0

    @property
    def distances_m(self) -> Floats:
        return (self.snapshots.values / self.site.sensor.scale - self.offset_m) / self.factor

    @property
    def typical_m(self) -> float:
        return float(np.median(np.abs(self.distances_m[self.snapshots.is_read])))

    def located(self, axes: int = 2) -> Fixes:
        """The disagreement is in the readings' own unit, so that factors can be compared."""
        snapshots = self.snapshots
        fixes = locate(self.site.anchors_m[snapshots.anchors], self.distances_m, snapshots.is_read, axes)
        return replace(fixes, disagreement_m=fixes.disagreement_m * self.factor)

    def with_anchors(self, anchors_m: Floats) -> "Ranges":
        return replace(self, site=replace(self.site, anchors_m=anchors_m))


def best_explanation(ranges: Ranges, suspects: list[int]) -> Explanation:
    """`suspects` are the anchors, the one with the worst residuals first."""
    factor = _best_factor(ranges)
    best = _rescaled(ranges, factor)
    # Real sensors are a few percent off, which must not hide a second fault.
    mild = replace(ranges, factor=factor if _is_mild(factor) else 1.0)
    suspects = suspects[:_MOST_SUSPECTS]
    for group in ([_shifted(ranges)], _swaps(mild, suspects), _moves(mild, suspects), _heights(ranges)):
        rival = min(group, key=lambda each: each.fixes.disagreement_m, default=best)
        if rival.fixes.disagreement_m < _CLEARLY_BETTER * best.fixes.disagreement_m:
            best = rival
    return best


def _is_mild(factor: float) -> bool:
    return 1 / _MILD_FACTOR < factor < _MILD_FACTOR


def _least(changed: Callable[[float], Ranges], low: float, high: float) -> float:
    found = minimize_scalar(
        lambda value: changed(value).located().disagreement_m,
        bounds=(low, high),
        options={"xatol": (high - low) / 200},
    )
    return float(found.x)


def _best_factor(ranges: Ranges) -> float:
    rough = min(_ROUGH_FACTORS, key=lambda factor: replace(ranges, factor=factor).located().disagreement_m)
    return _least(lambda factor: replace(ranges, factor=factor), rough / _MILD_FACTOR, rough * _MILD_FACTOR)


def _rescaled(ranges: Ranges, factor: float) -> Explanation:
    fixes = replace(ranges, factor=factor).located()
    text = f"The ranges are about {factor:.3g} times the distances that the anchors' positions allow."
    if _is_mild(factor):
        return Explanation("scale", f"{text} Calibrate, or multiply scale under [range] by that.", fixes)
    units = [words for unit, words in _UNITS.items() if _is_mild(factor / unit)]
    question = f"Are {units[0]}?" if units else "Are the units right?"
    return Explanation("units", f"{text} {question} Give ranges and positions in metres.", fixes, True)


def _shifted(ranges: Ranges) -> Explanation:
    offset_m = _least(lambda each: replace(ranges, offset_m=each), -ranges.typical_m, ranges.typical_m)
    text = (
        f"All ranges are about {abs(offset_m):.2g} m too {'long' if offset_m > 0 else 'short'}. "
        f"Calibrate, or change offset_m under [range] by {offset_m:+.2g}."
    )
    return Explanation("offset", text, replace(ranges, offset_m=offset_m).located())


def _swaps(ranges: Ranges, suspects: list[int]) -> Iterator[Explanation]:
    for first, second in combinations(sorted(suspects), 2):
        anchors_m, names = ranges.site.anchors_m.copy(), ranges.site.names
        anchors_m[[first, second]] = anchors_m[[second, first]]
        text = (
            f"Anchors seem misplaced: the ranges fit if {names[first]} and {names[second]} change places. "
            "Check which board stood where."
        )
        yield Explanation("anchor", text, ranges.with_anchors(anchors_m).located(), True)


def _moves(ranges: Ranges, suspects: list[int]) -> Iterator[Explanation]:
    """Each suspect is located from the path that the other anchors give."""
    for anchor in suspects:
        snapshots, site = ranges.snapshots, ranges.site
        is_own = snapshots.is_read & (snapshots.anchors == anchor)
        others = replace(snapshots, is_read=snapshots.is_read & ~is_own)
        rows = is_own.any(axis=1) & (others.is_read.sum(axis=1) >= 3)
        if rows.sum() < 3:
            continue
        path_m = replace(ranges, snapshots=others.only(rows)).located().positions_m
        path_m[:, 2] = site.anchors_m[anchor, 2]
        own_m = ranges.distances_m[rows][is_own[rows]]
        anchors_m = site.anchors_m.copy()
        anchors_m[anchor, :2] = locate(path_m[None], own_m[None], rows[None, rows]).positions_m[0, :2]
        shift_m = float(np.linalg.norm(anchors_m[anchor] - site.anchors_m[anchor]))
        text = (
            f"Anchor {site.names[anchor]} seems misplaced: its ranges fit a place {shift_m:.2g} m from the "
            f"one given, near x = {anchors_m[anchor, 0]:.1f}, y = {anchors_m[anchor, 1]:.1f}. "
            "Check its position, and that nothing blocks its view."
        )
        is_gross = shift_m > _GROSS_SHIFT_RADII * site.radius_m
        yield Explanation("anchor", text, ranges.with_anchors(anchors_m).located(), is_gross)


def _heights(ranges: Ranges) -> Iterator[Explanation]:
    if (ranges.snapshots.is_read.sum(axis=1) >= 4).all():
        fixes = ranges.located(axes=3)
        low_m, high_m = np.quantile(np.abs(fixes.positions_m[:, 2]), [0.1, 0.9])
        text = (
            f"The target's height is not the model's: it seems {low_m:.1f} to {high_m:.1f} m above or below "
            "it. Set height_m under [target], and keep the target at that height: the track is in a plane."
        )
        yield Explanation("height", text, fixes)
