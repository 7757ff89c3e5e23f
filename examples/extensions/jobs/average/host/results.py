"""A run's report, and what it has to export."""

from functools import partial

from matplotlib.figure import Figure

from beliefwire.results.report.section import Section
from beliefwire.results.writing import Contents, Report, ResultHooks

from .outcome import Outcome


def _figure(outcome: Outcome) -> Figure:
    figure = Figure()
    times_s = [entry.time_s - outcome.entries[0].time_s for entry in outcome.entries]
    rows = figure.subplots(len(outcome.names), sharex=True, squeeze=False)
    for (axes,), name, means in zip(rows, outcome.names, outcome.means.T, strict=True):
        axes.plot(times_s, means, ".", markersize=2)
        axes.set_ylabel(name)
    figure.supxlabel("Time (s)")
    return figure


def _report(outcome: Outcome) -> Report:
    facts = {f"Last average of {name}": f"{value:.6g}" for name, value in outcome.summary()["last"].items()}
    return Report(facts, [Section("Averages", "Each dot is what one mote logged.", _figure(outcome))])


def _contents(outcome: Outcome) -> Contents:
    return Contents({"average": partial(_figure, outcome)}, outcome.tables())


HOOKS = ResultHooks(Outcome, _report, _contents)
