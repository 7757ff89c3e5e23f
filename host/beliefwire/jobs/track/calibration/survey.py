"""The readings that the truth covers, each beside its true distance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefwire.errors import InputError
from beliefwire.formats.recording import TrackingRecording, Truth

MIN_READINGS = 50
MIN_SPAN_S = 5.0
# A target stands still if it stays within this share of its distance from the motes.
_STILL_SHARE = 0.02


@dataclass(frozen=True)
class Survey:
    recording: TrackingRecording
    truth: Truth
    positions_m: NDArray[np.float64]
    distances_m: NDArray[np.float64]

    @property
    def readings(self) -> NDArray[np.float64]:
        return self.recording.values[:, 0]

    @property
    def stands_still(self) -> bool:
        spread_m = np.linalg.norm(self.positions_m[:, :2].std(axis=0))
        return bool(spread_m <= _STILL_SHARE * self.distances_m.mean())

    def part(self, rows: slice | NDArray[np.intp]) -> "Survey":
        return Survey(self.recording.only(rows), self.truth, self.positions_m[rows], self.distances_m[rows])


def survey_of(recording: TrackingRecording) -> Survey:
    if recording.truth is None:
        raise InputError(f"{recording.folder / 'truth.csv'} is missing; calibration needs the true positions")
    covered = recording.only(recording.truth.covers(recording.times_s))
    count = len(covered.times_s)
    span_s = float(np.ptp(covered.times_s)) if count else 0.0
    if count < MIN_READINGS or span_s < MIN_SPAN_S:
        raise InputError(
            f"{recording.folder}: too few readings to calibrate. The truth covers {count} of "
            f"{len(recording.times_s)}, over {span_s:.1f} s; it takes {MIN_READINGS} over {MIN_SPAN_S:.0f} s"
        )
    positions_m = recording.truth.at(covered.times_s)
    distances_m = np.linalg.norm(positions_m - covered.mote_positions_m[covered.mote_indices], axis=1)
    return Survey(covered, recording.truth, positions_m, distances_m)


def rounded(value: float) -> float:
    """Four significant digits: more than any fit supports, and few enough to read."""
    return float(f"{value:.4g}")
