"""Finds a bias that is too small to see in any one step."""

import math

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.formats.runs.run import Entry
from beliefwire.results.verification.verdict import Check

# A sum of n terms that are as likely to be positive as negative exceeds k times the root of their summed
# squares with a chance below 2 exp(-k²/2), whatever their sizes (Hoeffding). For 5 that is under 1e-5.
_DEVIATIONS = 5.0


class Trend:
    """Whether changes, summed over a run, are as large as expected.

    The sum may be off by the share `tolerance` of itself, by the `slack` of each step, and by chance.
    """

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._expected = self._error = self._squares = self._slack = 0.0
        self._departure: Entry | None = None

    def add(
        self, entry: Entry, expected: Floats, observed: Floats, slack: float, along: Floats | None = None
    ) -> None:
        """Only the parts in the direction of `along` count, which is that of `expected` unless given.

        Where `expected` is noisy, give an independent estimate of it, or its noise would pass for a change.
        """
        direction = expected if along is None else along
        length = math.sqrt(np.vdot(direction, direction))
        if length <= slack:
            return
        size = float(np.vdot(expected, direction)) / length
        error = float(np.vdot(observed, direction)) / length - size
        # One great change, such as after a gap, must not drown out the others.
        scale = 1 / max(length, abs(error), 1.0)
        self._expected += scale * size
        self._error += scale * error
        self._squares += (scale * error) ** 2
        self._slack += scale * slack
        if self._departure is None and self._is_off():
            self._departure = entry

    def report(self, check: Check, what: str, quietly: bool = False) -> None:
        """A fault names the first record at which the evidence was enough. `quietly` notes no pass."""
        if self._expected <= 0:
            return
        ratio, margin = 1 + self._error / self._expected, self._allowance() / self._expected
        text = f"{what}: {ratio:.2f} over the run, where 1 ± {margin:.2f} passes"
        if self._is_off():
            check.fail(self._departure, text)
        elif not quietly:
            check.notes.append(text)

    def _allowance(self) -> float:
        return self._tolerance * self._expected + self._slack + _DEVIATIONS * math.sqrt(self._squares)

    def _is_off(self) -> bool:
        return not abs(self._error) <= self._allowance()
