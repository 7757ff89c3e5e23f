"""Follows each mote in floats. This finds the bugs that a board and its rerun share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.formats.configuration.features import MOST_COUNTS
from beliefwire.formats.runs.run import Entry
from beliefwire.jobs.codebook.records import float_method
from beliefwire.jobs.codebook.verify.sources import Piece
from beliefwire.reference.codebook import dkl
from beliefwire.reference.codebook.fit import distances, fit
from beliefwire.reference.codebook.messages import (
    UNITS_PER_SPREAD,
    Moments,
    decode_estimate,
    decode_moments,
    decode_points,
)
from beliefwire.reference.codebook.moments import pooled, sample_moments
from beliefwire.results.verification import Check
from bw_shared.codebook.wire import CODEBOOK, MOMENTS, SCALES, SUMMARY

_MOST_EXCESS = {SUMMARY: 1.5, CODEBOOK: 1.2}  # of mean distance, over the float search's
_MOST_MISWEIGHT = 0.15
_MOST_STEP_ERROR = 0.1  # of the step's own length, beyond rounding


class FloatCheck(Check):
    """Call it with one boot's records in order. A `sample` is the readings that the rerun keeps."""

    def __init__(self) -> None:
        super().__init__("Float")
        self._rng = np.random.default_rng(0)
        self._excesses: list[float] = []
        self._step_errors: list[float] = []

    def boot(self, settings: dict[str, Any]) -> None:
        self._settings, self._features = settings, settings["features"]
        self._readings: Counter[tuple[int, ...]] = Counter()
        self._sensed = 0

    def sense(self, readings: list[list[int]]) -> None:
        self._readings.update(map(tuple, np.clip(readings, -MOST_COUNTS, MOST_COUNTS).tolist()))
        self._sensed += len(readings)

    def begin(self, entry: Entry, sample: Floats) -> None:
        kept = Counter(map(tuple, sample.astype(int).tolist()))
        if len(sample) != self._room() or not kept <= self._readings:
            self.fail(entry, "its sample is not drawn from the readings that it logged")
        self._moments = [sample_moments(sample, self._weight())]
        self._points, self._weights = np.zeros((0, self._features)), np.zeros(0)
        self._estimate = self._points

    def take(self, entry: Entry, sample: Floats | None) -> None:
        stage, _, message, _ = entry.record.fields
        with self._decoding(entry):
            if stage == MOMENTS:
                self._moments.append(decode_moments(message, self._features))
            elif sample is not None:
                self._points = decode_moments(message, self._features).to_scores(
                    sample, self._settings["scale"]
                )
                self._weights = np.full(len(sample), self._weight() / max(len(sample), 1))
            elif stage == SUMMARY:
                summary = decode_points(message, self._features)
                self._points = np.r_[self._points, summary.scores[: len(summary.weights)]]
                self._weights = np.r_[self._weights, summary.weights]
            else:
                self._sensed = self._room()
                decode_points(message, self._features)

    def make(self, entry: Entry) -> None:
        stage, message, _ = entry.record.fields
        self.count += 1
        with self._decoding(entry):
            if stage <= SCALES:
                self._compare_moments(entry, decode_moments(message, self._features))
            elif self._settings["method"] == "tree":
                self._compare_points(entry, stage, message)
            elif stage == CODEBOOK:
                scores = decode_points(message, self._features).scores
                if (
                    scores.shape != self._estimate.shape
                    or abs(scores - self._estimate).max() > 1 / UNITS_PER_SPREAD
                ):
                    self.fail(entry, "the codebook is not the root's last estimate")

    def start_diffusion(self, entry: Entry) -> None:
        with self._decoding(entry):
            self._estimate = decode_estimate(entry.record.fields[0], self._features)

    def diffuse(self, entry: Entry, pieces: list[Piece]) -> None:
        step, degree, _, estimate, _ = entry.record.fields
        self.count += 1
        with self._decoding(entry):
            before, self._estimate = self._estimate, decode_estimate(estimate, self._features)
            combined = before.copy()
            for piece in pieces:
                theirs = decode_estimate(piece.octets, self._features)
                rows = slice(first := piece.first_coordinate // self._features, first + len(theirs))
                combined[rows] += (theirs - before[rows]) / (1 + max(degree, piece.degree))
            if len(self._points):  # the step that goes OFF only combines, which a median does not mind
                self._compare_step(step, combined)
            elif abs(self._estimate - combined).max() > 1 / UNITS_PER_SPREAD:
                self.fail(entry, "its estimate is not the Metropolis combination of its neighbours'")

    def finish(self) -> Check:
        self.summary = f"{self.count:,} results against the float reference"
        if self._excesses:
            self.notes.append(
                f"a codebook's mean distance is at most {max(self._excesses):.3f} times the float one"
            )
        if self._step_errors:
            self.notes.append(f"the median d-KL step is {np.median(self._step_errors):.1%} off the float one")
            if np.median(self._step_errors) > _MOST_STEP_ERROR:
                self.fail(None, f"most d-KL steps are over {_MOST_STEP_ERROR:.0%} off the float ones")
        return self

    def _room(self) -> int:
        return min(self._sensed, 512, 1024 // int(self._features))

    def _weight(self) -> int:
        return min(self._sensed, 1 << 18)

    def _compare_moments(self, entry: Entry, sent: Moments) -> None:
        exact = pooled(self._moments)
        if (sent.motes, sent.count) != (exact.motes, exact.count):
            counts = f"{sent.count} readings on {sent.motes} motes, not {exact.count} on {exact.motes}"
            self.fail(entry, f"it counts {counts}")
        elif max(abs(sent.means - exact.means).max(), abs(sent.spreads - exact.spreads).max()) > 2:
            text = f"its means and spreads are {sent.means} and {sent.spreads}"
            self.fail(entry, f"{text}; in floats, {exact.means.round()} and {exact.spreads.round()}")

    def _compare_points(self, entry: Entry, stage: int, message: bytes) -> None:
        sent, points, weights = decode_points(message, self._features), self._points, self._weights
        if not (len(points) and len(sent.scores)):
            if len(points) or len(sent.scores):
                self.fail(entry, f"it made {len(sent.scores)} points of {len(points)}")
            return
        if stage == SUMMARY and abs(sent.weights.sum() / weights.sum() - 1) > _MOST_MISWEIGHT:
            self.fail(entry, f"its summary weighs {sent.weights.sum():.0f} readings, not {weights.sum():.0f}")
        size = self._settings["size"]
        size = size if stage == CODEBOOK else min(max(3 * size, 12), 64)
        found, best = (
            float(np.average(distances(points, book), weights=weights))
            for book in (
                sent.scores,
                fit(points, weights, size, self._rng, starts=1 if stage == SUMMARY else 3),
            )
        )
        rounding = 4 * np.sqrt(self._features) / UNITS_PER_SPREAD
        if stage == CODEBOOK:
            self._excesses.append((found + rounding) / (best + rounding))
        if found > _MOST_EXCESS[stage] * best + rounding:
            self.fail(entry, f"its points leave a mean distance of {found:.4f}; in floats, {best:.4f}")

    def _compare_step(self, step: int, combined: Floats) -> None:
        exact = dkl.adapt(combined, self._points, step, float_method(self._settings))
        beyond_rounding = np.maximum(abs(self._estimate - exact) - 0.5 / UNITS_PER_SPREAD, 0)
        length = np.linalg.norm(exact - combined) + 1 / UNITS_PER_SPREAD
        self._step_errors.append(float(np.linalg.norm(beyond_rounding) / length))

    @contextmanager
    def _decoding(self, entry: Entry) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.fail(entry, f"the float reference cannot follow it: {error}")
