"""What each job's run has to export. All of it is read from the logs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from beliefwire.api.mixture import Floats
from beliefwire.formats.names import unguarded
from beliefwire.formats.recording import Truth
from beliefwire.formats.runs.run import Run
from beliefwire.jobs.codebook import figures as codebook_figures
from beliefwire.jobs.codebook.outcome import Outcome as CodebookOutcome
from beliefwire.jobs.field import figures as field_figures
from beliefwire.jobs.field.outcome import read_outcome as read_field
from beliefwire.jobs.track import figures as track_figures
from beliefwire.jobs.track.outcome import read_outcome as read_track
from beliefwire.jobs.track.tables import track_tables
from beliefwire.results.writing import job_package


@dataclass(frozen=True)
class Contents:
    figures: dict[str, Callable[[], Figure]]
    tables: dict[str, list[list[str]]]
    """By file name: a header, then rows."""
    paths: dict[str, list[Floats]] = field(default_factory=dict)
    """Each unbroken stretch has rows of time_s, x_m and y_m."""
    mote_properties: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By mote name."""


def read_contents(run: Run) -> Contents:
    job_package(run)  # refuses an unknown job
    return {"track": _track, "codebook": _codebook, "field": _field}[run.manifest.job](run)


def _track(run: Run) -> Contents:
    outcome = read_track(run)
    figures: dict[str, Callable[[], Figure]] = {}
    paths = {}
    if outcome.track:
        figures["track"] = partial(track_figures.track_figure, outcome)
        figures["beliefs"] = partial(track_figures.beliefs_figure, outcome)
        paths["estimate"] = [np.array([[each.time_s, *each.mean_m] for each in outcome.track])]
    if outcome.accuracy:
        figures["error"] = partial(track_figures.error_figure, outcome, outcome.accuracy)
        figures["coverage"] = partial(track_figures.coverage_figure, outcome.accuracy)
    if outcome.truth and (known := _during(outcome.truth, outcome.start_s, outcome.duration_s)):
        paths["truth"] = known
    return Contents(figures, {"track.csv": track_tables(outcome.messages)["track.csv"]}, paths)


def _during(truth: Truth, start_s: float, duration_s: float) -> list[Floats]:
    """A phone may have recorded the way home too."""
    rows = np.column_stack([truth.times_s, truth.positions_m[:, :2]])
    stretches = np.split(rows, [] if truth.after_gap is None else np.flatnonzero(truth.after_gap))
    kept = (each[(each[:, 0] >= start_s) & (each[:, 0] <= start_s + duration_s)] for each in stretches)
    return [each for each in kept if len(each)]


def _codebook(run: Run) -> Contents:
    outcome = CodebookOutcome(run)
    figures: dict[str, Callable[[], Figure]] = {}
    if outcome.readings:
        figures["codewords"] = partial(codebook_figures.codewords_figure, outcome)
    if outcome.readings and outcome.batches:
        figures["decoded"] = partial(codebook_figures.decoded_figure, outcome)
    return Contents(figures, outcome.tables())


def _field(run: Run) -> Contents:
    outcome = read_field(run)
    figures: dict[str, Callable[[], Figure]] = {"tree": partial(field_figures.tree_figure, outcome)}
    for axis in range(len(outcome.features)):
        figures[f"field-{axis + 1}"] = partial(field_figures.map_figure, outcome, axis)
    header, *rows = table = outcome.table()
    numbers = slice(1, 1 + 2 * len(outcome.features))  # the estimates, then their deviations
    properties = {
        unguarded(row[0]): {
            unguarded(heading): float(cell) if cell else None
            for heading, cell in zip(header[numbers], row[numbers], strict=True)
        }
        for row in rows
    }
    return Contents(figures, {"field.csv": table}, mote_properties=properties)
