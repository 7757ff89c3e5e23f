"""Does `replay` take time in proportion to its readings, and how much memory, with few motes and many?"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from beliefwire.bench.context import Context, Result, in_parallel
from beliefwire.formats.runs.folder import write_table
from beliefwire.results.report.page import Section

_CASES = [(8, 100_000), (200, 10_000), (8, 25_000), (200, 2_500), (8, 6_250)]  # motes and readings
_READINGS_PER_S = 20
_SITE_M = 40.0
_NOISE_M = 0.2


def run(context: Context) -> Result:
    """Fewer than 100 `--trials` are taken as a percentage of the readings."""
    percent = min(context.trials(100), 100)
    cases = [(motes, readings * percent // 100) for motes, readings in _CASES]
    measured = sorted(in_parallel(measure, cases, "Replaying"), key=lambda each: tuple(each.values()))
    rows = [
        [
            f"{each['motes']}",
            f"{each['readings']:,}",
            f"{each['cpu_s']:.0f}",
            f"{1000 * each['cpu_s'] / each['readings']:.2f}",
            f"{each['peak_mb']:.0f}",
            "" if each["rmse_m"] is None else f"{each['rmse_m']:.2f}",
        ]
        for each in measured
    ]
    text = (
        f"The whole replay command, report included, on a made-up walk with {_READINGS_PER_S} ranges a "
        "second. CPU time is the command's and its interpreter's together. Memory is the peak resident size "
        "of the larger, and never reads below the benchmark's own; the interpreter's heap is 64 MB."
    )
    header = ["Motes", "Readings", "CPU (s)", "CPU a reading (ms)", "Peak memory (MB)", "RMSE (m)"]
    return Result({"replays": measured}, [Section("Replay at scale", text, table=[header, *rows])])


def measure(motes: int, readings: int) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        walk, out = Path(scratch), Path(scratch, "run")
        write_walk(walk, motes, readings)
        command = [sys.executable, "-m", "beliefwire", "replay", str(walk), "--out", str(out)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            assert process.stderr
            complaint = process.stderr.read().decode(errors="replace")
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"replay failed: {complaint}")
        return {
            "motes": motes,
            "readings": readings,
            "cpu_s": usage.ru_utime + usage.ru_stime,
            "peak_mb": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
            "rmse_m": json.loads((out / "summary.json").read_bytes())["rmse_m"],
        }


def write_walk(folder: Path, motes: int, readings: int) -> None:
    """A circle at 1 m/s among scattered motes, which take turns to measure the range."""
    rng = np.random.default_rng(0)
    motes_m = rng.uniform(-_SITE_M / 2, _SITE_M / 2, (motes, 2))
    times_s, turns = np.arange(readings) / _READINGS_PER_S, np.arange(readings) % motes
    radius_m = _SITE_M / 4
    truth_m = radius_m * np.column_stack([np.cos(times_s / radius_m), np.sin(times_s / radius_m)])
    ranges_m = np.linalg.norm(truth_m - motes_m[turns], axis=1) + rng.normal(0, _NOISE_M, readings)
    tables = {
        "motes": {"mote": np.arange(motes), "x_m": motes_m[:, 0], "y_m": motes_m[:, 1]},
        "readings": {"time_s": times_s, "mote": turns, "range_m": ranges_m},
        "truth": {"time_s": times_s, "x_m": truth_m[:, 0], "y_m": truth_m[:, 1]},
    }
    for name, columns in tables.items():
        rows = zip(*(np.round(column, 3).tolist() for column in columns.values()), strict=True)
        write_table(folder / f"{name}.csv", list(columns), rows)
