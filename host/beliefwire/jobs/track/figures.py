"""The plots of a tracking run. Call these within `plots.styled`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

import beliefwire
from beliefwire.jobs.track.accuracy import SETTLE_S, Accuracy, credible_ellipse
from beliefwire.jobs.track.outcome import Outcome
from beliefwire.jobs.track.steps import Message
from beliefwire.reference.widening import Widening
from beliefwire.results.report.plots import BLUE, GREY, INK, ORANGE, RED

_MOST_POINTS = 4000  # keeps the page small however long the run
_MOST_LABELS = 24
_PANELS = 8
_MOST_LINEAR = 2


def track_figure(outcome: Outcome) -> Figure:
    figure = Figure(figsize=(9, 5))
    axes = figure.subplots()
    if truth := outcome.truth:
        during = (truth.times_s >= outcome.start_s) & (truth.times_s <= outcome.start_s + outcome.duration_s)
        path_m = _thin(truth.positions_m[during, :2])
        gaps = np.searchsorted(_thin(truth.times_s[during]), [end_s for _, end_s in truth.gaps_s()])
        axes.plot(*np.insert(path_m, gaps, np.nan, axis=0).T, color=INK, linewidth=2, label="Truth")
    means_m = np.array([message.mean_m for message in outcome.track])
    settled = np.array([message.time_s > outcome.start_s + SETTLE_S for message in outcome.track])
    if settled.any():
        axes.plot(*_thin(means_m[settled]).T, color=BLUE, linewidth=0.8, alpha=0.85, label="Estimate")
    axes.plot(*_thin(means_m[~settled]).T, ".", color=BLUE, alpha=0.3, label=f"First {SETTLE_S:g} s")
    placed = [mote for mote in outcome.run.manifest.motes if mote.position_m]
    positions_m = np.array([mote.position_m for mote in placed]).reshape(-1, 3)[:, :2]
    axes.plot(*positions_m.T, "^", color=ORANGE, markersize=9, markeredgecolor=INK, label="Motes")
    if len(placed) <= _MOST_LABELS:
        for mote, (x_m, y_m) in zip(placed, positions_m, strict=True):
            axes.annotate(mote.name[:16], (x_m, y_m), xytext=(6, 6), textcoords="offset points")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.margins(0.1)  # for the names
    axes.set_aspect("equal", adjustable="datalim")
    figure.legend()
    return figure


def beliefs_figure(outcome: Outcome) -> Figure:
    """The first two messages, where the belief is least like a Gaussian, then others at even steps."""
    last = len(outcome.track) - 1
    chosen = sorted({0, min(1, last), *np.linspace(0, last, _PANELS - 1).astype(int).tolist()})
    figure = Figure(figsize=(9, 5))
    for panel, index in enumerate(chosen, 1):
        _draw_belief(figure.add_subplot(2, _PANELS // 2, panel), outcome, outcome.track[index])
    return figure


def error_figure(outcome: Outcome, accuracy: Accuracy) -> Figure:
    figure = Figure(figsize=(9, 3))
    axes = figure.subplots()
    claimed = np.array([[each.time_s, np.sqrt(np.trace(each.covariance_m2))] for each in outcome.track])
    times_s, spreads_m = _thin(claimed).T
    axes.plot(_thin(accuracy.times_s) - outcome.start_s, _thin(accuracy.errors_m), lw=0.8, label="Error")
    axes.plot(times_s - outcome.start_s, spreads_m, lw=0.8, label="The belief's own RMS spread")
    # The first seconds' errors are as large as the site, and would flatten the rest.
    top_m = max(
        accuracy.errors_m[accuracy.settled].max(),
        spreads_m[times_s > outcome.start_s + SETTLE_S].max(initial=0),
    )
    if max(accuracy.errors_m.max(), spreads_m.max()) > _MOST_LINEAR * top_m:
        axes.set_yscale("symlog", linthresh=top_m, linscale=2)
        beyond_m = 10.0 ** np.arange(np.ceil(np.log10(2 * top_m)), 1 + np.log10(axes.dataLim.y1))
        ticks_m = [each for each in MaxNLocator(4).tick_values(0, top_m) if each <= top_m]
        axes.set_yticks([*ticks_m, *beyond_m], [f"{each:,g}" for each in (*ticks_m, *beyond_m)])
        axes.axhline(top_m, color=GREY, lw=0.6, ls=":", label="Logarithmic above")
    axes.set(xlabel="Time (s)", ylabel="Distance (m)", ylim=(0, 1.1 * axes.dataLim.y1))
    figure.legend()
    return figure


def coverage_figure(accuracy: Accuracy) -> Figure:
    figure = Figure(figsize=(9, 3))
    axes = figure.subplots()
    levels = np.linspace(0, 0.99, 100)
    axes.plot([0, 100], [0, 100], "--", color=GREY, label="Exactly honest")
    axes.plot(100 * levels, [100 * accuracy.coverage(level) for level in levels], label="This run")
    axes.set(
        xlabel="Size of the credible region (%)", ylabel="Holds the truth (%)", xlim=(0, 100), ylim=(0, 101)
    )
    axes.legend()
    return figure


def _draw_belief(axes: Axes, outcome: Outcome, message: Message) -> None:
    mixture = beliefwire.decode(message.belief.message, bounds=message.bounds)
    for weight, mean, covariance in zip(mixture.weights, mixture.means, mixture.covariances, strict=True):
        radii_m, angle = credible_ellipse(
            Widening.of(message.entry.config["track"]).reported(covariance[:2, :2]), 0.9
        )
        opacity = 0.03 + 0.4 * weight / mixture.weights.max()
        axes.add_patch(Ellipse(mean[:2], *(2 * radii_m), angle=angle, color=BLUE, alpha=opacity, linewidth=0))
    half_m = 3 * np.sqrt(message.covariance_m2.diagonal().max())
    if outcome.truth and outcome.truth.covers(message.time_s):
        true_m = outcome.truth.at(message.time_s)[:2]
        axes.plot(*true_m, "+", color=RED, markersize=12, markeredgewidth=2)
        half_m = max(half_m, 1.15 * np.abs(true_m - message.mean_m).max())
    x_m, y_m = message.mean_m
    title = f"{message.time_s - outcome.start_s:.1f} s, {8 * len(message.belief.message)} bits"
    axes.set(
        xlim=(x_m - half_m, x_m + half_m), ylim=(y_m - half_m, y_m + half_m), aspect="equal", title=title
    )
    axes.locator_params(nbins=3)


def _thin(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return rows[:: len(rows) // _MOST_POINTS + 1]
