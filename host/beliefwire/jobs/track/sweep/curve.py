"""Error against bits: the mean over seeds, and how far that mean can be trusted."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from beliefwire.jobs.track.sweep.study import Case, Scores

ERRORS = {"rmse_m": "At the moments of sending", "held_rmse_m": "Of the latest estimate, at every reading"}

_CONFIDENCE = 0.95
_MOST_TICKS = 10


@dataclass(frozen=True)
class Point:
    method: str
    loss: float
    bits: int
    seeds: list[Scores]
    """Those that could be scored."""

    def mean(self, key: str) -> float | None:
        return float(self._values(key).mean()) if self.seeds else None

    def interval(self, key: str) -> tuple[float, float] | tuple[None, None]:
        """Student's, for the mean. One seed gives none."""
        values = self._values(key)
        if len(values) < 2:
            return None, None
        half = stats.t.ppf((1 + _CONFIDENCE) / 2, len(values) - 1) * stats.sem(values)
        return max(float(values.mean() - half), 0.0), float(values.mean() + half)

    def _values(self, key: str) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
        return np.fromiter((scores[key] for scores in self.seeds), float)


def curve(scores: dict[Case, Scores]) -> list[Point]:
    groups: dict[tuple[str, float, int], list[Scores]] = defaultdict(list)
    for case in sorted(scores):
        groups[case.method, case.loss, case.bits] += [] if scores[case]["rmse_m"] is None else [scores[case]]
    return [Point(*key, seeds) for key, seeds in groups.items()]


def curve_figure(points: list[Point]) -> Figure:
    """A colour for each loss rate, and a style of line for each method."""
    figure = Figure(figsize=(9, 4))
    methods, losses = sorted({each.method for each in points}), sorted({each.loss for each in points})
    budgets = sorted({each.bits for each in points})
    for axes, (key, title) in zip(figure.subplots(1, 2, sharey=True), ERRORS.items(), strict=True):
        for method, loss in sorted({(each.method, each.loss) for each in points}):
            line = [each for each in points if (each.method, each.loss) == (method, loss)]
            means, lows, highs = np.array([[each.mean(key), *each.interval(key)] for each in line], float).T
            axes.errorbar(
                [each.bits for each in line],
                means,
                np.nan_to_num([means - lows, highs - means]),
                fmt=("o-", "s--")[methods.index(method) % 2],
                color=f"C{losses.index(loss) if len(losses) > 1 else methods.index(method)}",
                markersize=4,
                capsize=3,
                label=f"{method}, {100 * loss:g}% loss",
            )
        axes.set(xscale="log", xlabel="Budget (bits a message)", title=title)
        ticks = budgets[:: len(budgets) // _MOST_TICKS + 1]
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
    figure.axes[0].set(ylabel="RMSE (m)", ylim=(0, None))
    figure.legend(*axes.get_legend_handles_labels())
    return figure
