"""Compares a run's fitted clocks with the time that the bench really kept."""

import math

from beliefwire.formats.runs.run import Run
from beliefwire.virtual.bench import Bench
from beliefwire.virtual.handle import BoardHandle

MOST_CLOCK_ERROR_S = 0.020


def clock_error_s(run: Run, bench: Bench, boards: dict[str, BoardHandle]) -> float:
    """The worst over all readings. The bench knows no boot numbers, so the nearest start is taken."""
    errors_s = []
    true_clocks = {name: board.clocks for name, board in boards.items()}
    for entry in run.entries("reading"):
        start_s = entry.mote.clocks[entry.record.boot].start_s - bench.start_utc_s
        true = min(true_clocks[entry.mote.name], key=lambda clock: abs(clock.start_s - start_s))
        errors_s.append(abs(entry.time_s - bench.start_utc_s - true.time_s(entry.record.time_ms)))
    return max(errors_s, default=math.nan)
