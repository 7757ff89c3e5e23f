"""A run's own copy of the truth, on the run's time line. It is for scoring only."""

from pathlib import Path

import numpy as np

from beliefwire.formats.recording import Truth, truth_in
from beliefwire.formats.runs.folder import write_table
from beliefwire.formats.runs.run import Run
from beliefwire.formats.tables import read_table
from beliefwire.formats.times import read_times

TRUTH_NAME = "truth.csv"

_COLUMNS = ["time_s", "x_m", "y_m", "z_m"]


def during_work(truth: Truth, run: Run) -> Truth | None:
    """The rest of a phone's day, such as the way home, is no part of the run. None if nothing is left."""
    work_s = [entry.time_s for entry in run.entries("reading", "step")]
    if not work_s:
        return None
    first_s, last_s = np.floor(1000 * work_s[0]) / 1000, np.ceil(1000 * work_s[-1]) / 1000
    inside = (truth.times_s >= first_s) & (truth.times_s <= last_s)
    # The rows just outside may be far away, so the ends are interpolated.
    head, tail = (
        np.array([end_s] if truth.covers(end_s) and end_s not in truth.times_s else [])
        for end_s in (first_s, last_s)
    )
    times_s = np.concatenate([head, truth.times_s[inside], tail])
    if not len(times_s):
        return None
    positions_m = np.concatenate(
        [truth.at(head).round(6), truth.positions_m[inside], truth.at(tail).round(6)]
    )
    flags = np.zeros(len(inside), bool) if truth.after_gap is None else truth.after_gap
    after_gap = np.pad(flags[inside], (len(head), len(tail)))
    after_gap[0] = False
    return Truth(times_s, positions_m, after_gap)


def save_truth(truth: Truth, folder: Path) -> None:
    header, rows = _COLUMNS, np.column_stack([truth.times_s, truth.positions_m]).tolist()
    if truth.after_gap is not None and truth.after_gap.any():
        header = [*header, "after_gap"]
        rows = [[*row, int(flag)] for row, flag in zip(rows, truth.after_gap, strict=True)]
    write_table(folder / TRUTH_NAME, header, rows)


def load_truth(folder: Path) -> Truth | None:
    if not (folder / TRUTH_NAME).exists():
        return None
    table = read_table(folder / TRUTH_NAME, _COLUMNS)
    return truth_in(table, read_times(table).seconds, 0.0)
