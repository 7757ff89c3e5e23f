"""How far off the clock of a walker's path is, judged by how well the readings follow it at each shift."""

from dataclasses import dataclass, replace

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.formats.recording import TrackingRecording, Truth
from beliefwire.reference.sensor import distance_term

MOST_SHIFT_S = 600

_MOST_DOUBT_S = 3.0
_MOST_READINGS = 10_000
_LEAST_READINGS = 50
_TAIL_DOF = 4
_BLOCKS_S = (5, 15, 45)
# In nats: by how much the path must beat no path at all, and a shift must lose to be ruled out.
_FOLLOWS, _RULED_OUT = 20.0, 4.5


@dataclass(frozen=True)
class Offset:
    ahead_s: float | None
    """None if the readings do not tell."""
    remark: str

    def corrected(self, truth: Truth) -> Truth:
        return replace(truth, times_s=truth.times_s - (self.ahead_s or 0))

    def describe(self, name: str) -> str:
        if self.ahead_s is None:
            return f"The clock offset of {name} cannot be estimated, and is left: {self.remark}."
        if not self.ahead_s:
            return f"The clock of {name} agrees with this computer's ({self.remark})."
        return (
            f"The clock of {name} is {self.ahead_s:+.1f} s from this computer's ({self.remark}): corrected."
        )


def estimate_offset(recording: TrackingRecording, truth: Truth, given_s: float | None = None) -> Offset:
    if given_s is not None:
        return Offset(given_s, "as given")
    fit = _Fit(recording, truth)
    shifts_s = np.arange(-MOST_SHIFT_S, MOST_SHIFT_S + 1.0)
    overlaps = np.array([truth.covers(fit.times_s + shift_s).sum() for shift_s in shifts_s])
    if overlaps.max() < _LEAST_READINGS:
        return Offset(None, f"it covers under {_LEAST_READINGS} readings")
    shifts_s = shifts_s[overlaps >= overlaps.max() / 2]
    gains = np.array([fit.gain(shift_s) for shift_s in shifts_s])
    rough_s, ends_s = shifts_s[gains.argmax()], shifts_s[[0, -1]]
    errors = fit.errors(rough_s)[0]
    width = 1.2 * float(np.nanmedian(np.abs(errors))) + 1e-6
    repeats = fit.repetition(errors, width)
    if gains.max() < _FOLLOWS * repeats:
        return Offset(None, f"the readings do not clearly follow it at any shift up to {MOST_SHIFT_S} s")

    # Gains favour the shift that covers most, so the likely ones are compared reading by reading. A reading
    # that the rough shift does not cover is expected to cost as much as the others.
    shifts_s = np.union1d(shifts_s[gains > gains.max() / 4], rough_s + np.linspace(-2, 2, 81))
    costs = _costs(errors, width)
    costs[np.isnan(costs)] = np.nanmean(costs)
    losses = np.array([np.nansum(_costs(fit.errors(each)[0], width) - costs) for each in shifts_s]) / repeats
    rivals_s = shifts_s[losses < losses.min() + _RULED_OUT]
    best_s = 0.0 if 0 in rivals_s else float(shifts_s[losses.argmin()])
    doubt_s = max(float(np.abs(rivals_s - best_s).max()), 0.1)
    if doubt_s > _MOST_DOUBT_S or rivals_s[0] <= ends_s[0] or rivals_s[-1] >= ends_s[1]:
        return Offset(None, f"shifts of {rivals_s[0]:+.0f} and {rivals_s[-1]:+.0f} s fit the readings alike")
    # People walk the same way twice more often than a phone's clock is off by half a walk.
    if truth.covers(fit.times_s).sum() < truth.covers(fit.times_s + best_s).sum() / 2:
        return Offset(
            None,
            f"it fits only {abs(best_s):.0f} s from its own times, so it may be another walk along the same "
            f"way. If it is this one, give --truth-ahead {best_s:.1f}",
        )
    return Offset(best_s, f"give or take {doubt_s:.1f} s")


class _Fit:
    """A line through the readings against the distances, with an offset for each mote. It needs no model."""

    def __init__(self, recording: TrackingRecording, truth: Truth) -> None:
        near = np.flatnonzero(
            (recording.times_s > truth.times_s[0] - MOST_SHIFT_S)
            & (recording.times_s < truth.times_s[-1] + MOST_SHIFT_S)
        )
        rows = np.sort(np.random.default_rng(0).permutation(near)[:_MOST_READINGS])
        self.times_s = recording.times_s[rows]
        self._motes = recording.mote_indices[rows]
        self._places_m = recording.mote_positions_m[self._motes]
        self._values = recording.values[rows, 0]
        self._kind = recording.sensor_kind
        self._truth = truth

    def errors(self, shift_s: float) -> tuple[Floats, Floats]:
        """With the path and without it. NaN where it is unknown."""
        known = self._truth.covers(self.times_s + shift_s)
        motes = self._motes[known]
        distances_m = np.linalg.norm(
            self._truth.at(self.times_s[known] + shift_s) - self._places_m[known], axis=1
        )
        terms, values = (
            each - (np.bincount(motes, each) / np.maximum(np.bincount(motes), 1))[motes]
            for each in (distance_term(self._kind, distances_m), self._values[known])
        )
        slope = terms @ values / (terms @ terms + 1e-9)
        slope = min(slope, 0) if self._kind == "rssi" else max(slope, 0)
        both = np.full((2, len(known)), np.nan)
        both[:, known] = values - slope * terms, values
        return both[0], both[1]

    def gain(self, shift_s: float) -> float:
        """The log likelihood ratio of this path to none, for Laplace errors, which bear outliers."""
        errors, spreads = np.abs(self.errors(shift_s))
        ratio = (np.nansum(spreads) + 1e-9) / (np.nansum(errors) + 1e-9)
        return float(np.isfinite(errors).sum() * np.log(ratio))

    def repetition(self, errors: Floats, width: float) -> float:
        """How many readings are worth one independent one, since a mote's error lasts a while."""
        pulls = np.nan_to_num(np.tanh(errors / (2 * width)))
        ratios = [1.0]
        for block_s in _BLOCKS_S:
            blocks = ((self.times_s - self.times_s[0]) // block_s).astype(np.intp)
            _, cells = np.unique(blocks * (self._motes.max() + 1) + self._motes, return_inverse=True)
            sums = np.bincount(cells, pulls)
            ratios.append(float(sums @ sums / (pulls @ pulls + 1e-9)))
        return max(ratios)


def _costs(errors: Floats, width: float) -> Floats:
    return np.asarray((_TAIL_DOF + 1) / 2 * np.log1p((errors / width) ** 2 / _TAIL_DOF))
