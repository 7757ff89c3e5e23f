"""Path loss and each board's offsets, from what motes at known places hear of each other.

A link's mean strength is the line in log distance, plus its sender's and its receiver's offsets, plus a
shadow that is the same both ways. So the difference between the two ways shows the boards alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.errors import InputError
from beliefwire.formats.model import SCALE_LIMITS, default_model
from beliefwire.jobs.track.calibration.survey import rounded
from beliefwire.jobs.track.calibration.swaps import SwappedError, swap_evidence
from beliefwire.reference.sensor import SensorModel, distance_term

Link = tuple[str, str]  # sender, receiver

_LEAST_PAIRS = 3
_BOARD_SPREADS_DB = (0.5, 1.0, 2.0, 4.0)
_SHADOWS_DB = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6, 8.0, 11.0, 16.0)
_MOST_SHADOW_DB = 8.0
_ROUNDING_DB = 0.3
_USUAL_SLOPE, _SLOPE_SPREAD = -25.0, 10.0  # from free space's 20 dB a decade to about 40 near the ground
_UNKNOWN = 300.0
_MOST_SWAPPED = 16


@dataclass(frozen=True)
class LinkFit:
    sensor: SensorModel
    """For a beacon that sends like the average board."""
    slope_error: float
    residuals_db: dict[Link, float]


@dataclass(frozen=True)
class _Solution:
    evidence: float
    values: Floats
    """The level, the slope, each mote's offset as a sender, then as a receiver."""
    slope_error: float
    board_db: float
    shadow_db: float


def fit_links(probes: Iterable[tuple[str, str, float]], places_m: Mapping[str, Iterable[float]]) -> LinkFit:
    """Each probe is a sender, a receiver and the dBm. A fit that makes no sense raises InputError."""
    problem = _Problem(probes, list(places_m))
    positions_m = np.array([list(place) for place in places_m.values()])
    free = problem.solve(positions_m, _UNKNOWN)
    best = problem.solve(positions_m, _SLOPE_SPREAD)
    problem.refuse_swaps(positions_m, best)
    low, high = SCALE_LIMITS["rssi"]
    if not low <= free.values[1] <= high:
        raise _senseless(
            f"signal strength changes by {free.values[1]:+.0f} ± {free.slope_error:.0f} dB per tenfold "
            f"distance, and should fall by {-high:.0f} to {-low:.0f} dB"
        )
    if best.shadow_db > _MOST_SHADOW_DB:
        raise _senseless(f"links stray from any path loss by about {best.shadow_db:.0f} dB")

    level, slope, *offsets = best.values.tolist()
    sending, receiving = np.split(np.array(offsets), 2)
    # The beacon's own offset is unknown, and counts as noise.
    noise_db = rounded(float(np.linalg.norm([best.shadow_db, best.board_db, problem.frame_noise_db])))
    sensor = replace(
        default_model("rssi").sensor,
        offset=round(level + float(sending.mean()), 2),
        scale=round(slope, 2),
        noise_below=noise_db,
        noise_above=noise_db,
        mote_offsets={name: round(float(db), 2) for name, db in zip(places_m, receiving, strict=True)},
    )
    residuals_db = problem.means_dbm - problem.design(positions_m) @ best.values
    return LinkFit(sensor, free.slope_error, dict(zip(problem.links, residuals_db.tolist(), strict=True)))


def _senseless(finding: str) -> InputError:
    return InputError(
        f"Between the anchors, the fit makes no sense: {finding}. Check that each anchor stands where the "
        "trial says and has its antenna. If so, their distances may vary too little: add a walk."
    )


class _Problem:
    def __init__(self, probes: Iterable[tuple[str, str, float]], names: list[str]) -> None:
        heard: dict[Link, list[float]] = defaultdict(list)
        for sender, receiver, dbm in probes:
            heard[sender, receiver].append(dbm)
        self.links = list(heard)
        pairs: dict[frozenset[str], list[int]] = defaultdict(list)
        for row, link in enumerate(self.links):
            pairs[frozenset(link)].append(row)
        if len(pairs) < _LEAST_PAIRS:
            raise InputError(
                f"Only {len(pairs)} pair(s) of anchors hear each other; it takes {_LEAST_PAIRS}."
            )
        self.means_dbm = np.array([np.mean(each) for each in heard.values()])
        counts = np.array([len(each) for each in heard.values()])
        squares = sum(len(each) * np.var(each) for each in heard.values())
        self.frame_noise_db = float(np.sqrt(squares / max((counts - 1).sum(), 1)))
        self._variances = self.frame_noise_db**2 / counts + _ROUNDING_DB**2
        self._names = names
        self._ends = np.array([[names.index(name) for name in link] for link in self.links]).T
        self._reverse = np.arange(len(self.links))
        for rows in pairs.values():
            self._reverse[rows] = rows[::-1]

    def design(self, positions_m: Floats) -> Floats:
        senders, receivers = self._ends
        terms = distance_term("rssi", np.linalg.norm(positions_m[senders] - positions_m[receivers], axis=1))
        boards = np.eye(len(self._names))
        return np.column_stack([np.ones(len(terms)), terms, boards[senders], boards[receivers]])

    def solve(self, positions_m: Floats, slope_spread: float) -> _Solution:
        """With the spreads of boards and shadows that explain the links best."""
        design = self.design(positions_m)
        spreads = product(_BOARD_SPREADS_DB, _SHADOWS_DB)
        return max(
            (self._posterior(design, slope_spread, *each) for each in spreads), key=lambda s: s.evidence
        )

    def refuse_swaps(self, positions_m: Floats, best: _Solution) -> None:
        if len(self._names) > _MOST_SWAPPED:
            return
        evidence = {}
        for pair in combinations(range(len(self._names)), 2):
            swapped_m = positions_m.copy()
            swapped_m[list(pair)] = positions_m[list(pair[::-1])]
            evidence[pair] = self.solve(swapped_m, _SLOPE_SPREAD).evidence
        one, other = max(evidence, key=evidence.__getitem__)
        if evidence[one, other] > best.evidence + swap_evidence(len(self._names)):
            raise SwappedError(self._names[one], self._names[other])

    def _posterior(self, design: Floats, slope_spread: float, board_db: float, shadow_db: float) -> _Solution:
        # The two ways of a pair share a shadow, so their errors' covariance is a 2 by 2 block.
        own = self._variances + shadow_db**2
        is_paired = self._reverse != np.arange(len(own))
        other, shared = np.where(is_paired, own[self._reverse], 1.0), is_paired * shadow_db**2
        determinants = own * other - shared**2
        errors = self.means_dbm - _USUAL_SLOPE * design[:, 1]
        errors -= (level := errors.mean())
        columns = np.column_stack([design, errors])
        weighted = (other[:, None] * columns - shared[:, None] * columns[self._reverse]) / determinants[
            :, None
        ]
        moments = columns.T @ weighted
        spreads = np.r_[_UNKNOWN, slope_spread, np.full(design.shape[1] - 2, board_db)]
        precision = moments[:-1, :-1] + np.diag(spreads**-2.0)
        covariance = np.linalg.inv(precision)
        values = covariance @ moments[:-1, -1]
        cost = moments[-1, -1] - values @ moments[:-1, -1] + np.linalg.slogdet(precision)[1]
        cost += 2 * np.log(spreads).sum() + (np.log(determinants) / (1 + is_paired)).sum()
        values[:2] += level, _USUAL_SLOPE
        return _Solution(-cost / 2, values, float(np.sqrt(covariance[1, 1])), board_db, shadow_db)
