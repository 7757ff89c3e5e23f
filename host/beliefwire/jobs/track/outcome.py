"""Everything that a tracking run's logs say, gathered for its summary, report and figures."""

from collections import Counter
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from beliefwire.errors import InputError
from beliefwire.formats.runs.folder import as_text, stored_summary_version
from beliefwire.formats.runs.run import Run
from beliefwire.formats.runs.truth import load_truth
from beliefwire.jobs.track.accuracy import measure_accuracy
from beliefwire.jobs.track.fit.verdict import judge_run
from beliefwire.jobs.track.steps import Message, leading_messages, sent_messages
from beliefwire.jobs.track.traffic import compare_traffic, unbatched_readings
from beliefwire.results.fit import Fit
from beliefwire.results.outcome import JobOutcome, Tables
from bw_shared.frames import SEAL_BYTES
from bw_shared.track.belief import BELIEF_HEADER_BYTES

SUMMARY_VERSION = 2


class Outcome(JobOutcome):
    def __init__(self, run: Run) -> None:
        configs = [entry.config for entry in run.entries("boot") if entry.config["job"] == "track"]
        if not configs:
            raise InputError(f"{run.folder}: no log holds the start of a tracking mote")
        self.run, self.config = run, configs[-1]  # any one tracking mote's will do
        self.messages = sent_messages(run)
        self.track = leading_messages(self.messages)
        self.silent_steps = len(run.entries("step")) - len(self.messages)
        readings = run.entries("reading")
        times_s = np.array([entry.time_s for entry in readings])
        start_s, end_s = times_s[[0, -1]] if readings else (0.0, 0.0)
        self.start_s, self.duration_s = float(start_s), float(end_s - start_s)
        self.reading_count = len(readings)
        self.truth = load_truth(run.folder)
        self.accuracy = measure_accuracy(self.track, times_s, self.truth) if self.truth else None
        counts = Counter(each.mote.number for each in readings).values()
        self.traffic = compare_traffic(self.messages, counts, self.config)

    @cached_property
    def fit(self) -> Fit:
        return judge_run(self.run, self.track)

    @property
    def mean_bits(self) -> float:
        return self.traffic["beliefs"].payload_bits / max(len(self.messages), 1)

    def tables(self) -> Tables:
        return track_tables(self.messages)

    def latest_summary(self) -> dict[str, Any]:
        return self.summary(SUMMARY_VERSION) | {"fit": self.fit.summary()}

    def summary(self, version: int | None = None) -> dict[str, Any]:
        """By default in the version of the run's own summary.json, which can then be checked against it."""
        accuracy, manifest, traffic = self.accuracy, self.run.manifest, self.traffic
        version = version or stored_summary_version(self.run.folder, SUMMARY_VERSION)
        if version == 1:
            traffic = traffic | {"raw_readings": unbatched_readings(self.reading_count, self.config)}
        return {
            "version": version,
            "job": manifest.job,
            "source": manifest.source,
            **manifest.conditions,
            "kernels": sorted({entry.record.fields[1]["kernels"] for entry in self.run.entries("boot")}),
            "radio": self.config["radio"]["kind"],
            "method": self.config["track"]["method"],
            "bits": self.config["track"]["bits"],
            "bounds": self.messages[0].bounds if self.messages else None,
            "duration_s": round(self.duration_s, 3),
            "readings": self.reading_count,
            "messages": len(self.messages),
            "silent_steps": self.silent_steps,
            "mean_message_bits": self.mean_bits,
            "frame_overhead_bits": 8 * (BELIEF_HEADER_BYTES + SEAL_BYTES),
            "rmse_m": accuracy and accuracy.rmse_m,
            "held_rmse_m": accuracy and accuracy.held_rmse_m,
            "median_error_m": accuracy and accuracy.median_error_m,
            "coverage_90": accuracy and accuracy.coverage(0.9),
            "traffic": {scheme: asdict(each) for scheme, each in traffic.items()},
        }


def track_tables(messages: list[Message]) -> Tables:
    track = [["time_s", "x_m", "y_m", "var_x_m2", "var_y_m2", "cov_xy_m2", "mote"]]
    for message in leading_messages(messages):
        (xx, xy), (_, yy) = message.covariance_m2
        position = [f"{value:.4f}" for value in message.mean_m]
        spread = [f"{value:.6g}" for value in (xx, yy, xy)]
        track.append([f"{message.time_s:.3f}", *position, *spread, as_text(message.entry.mote.name)])
    sent = [["time_s", "mote", "bits", "payload_hex"]]
    for message in messages:
        payload = message.belief.message
        sent.append(
            [f"{message.time_s:.3f}", as_text(message.entry.mote.name), str(8 * len(payload)), payload.hex()]
        )
    return {"track.csv": track, "messages.csv": sent}
