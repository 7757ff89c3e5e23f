"""Everything that a tracking run's logs say, gathered for its summary, report and figures."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from beliefwire.errors import InputError
from beliefwire.formats.recording import Truth
from beliefwire.formats.runs.folder import stored_summary_version
from beliefwire.formats.runs.run import Run
from beliefwire.formats.runs.traffic import Traffic
from beliefwire.formats.runs.truth import load_truth
from beliefwire.jobs.track.accuracy import Accuracy, measure_accuracy
from beliefwire.jobs.track.fit.of_run import judge_run
from beliefwire.jobs.track.steps import Message, leading_messages, sent_messages
from beliefwire.jobs.track.tables import track_tables
from beliefwire.jobs.track.traffic import compare_traffic, unbatched_readings
from beliefwire.results.fit import Fit
from beliefwire.results.outcome import JobOutcome, Tables
from bw_shared.frames import SEAL_BYTES
from bw_shared.track.belief import BELIEF_HEADER_BYTES

SUMMARY_VERSION = 2


@dataclass(frozen=True)
class Outcome(JobOutcome):
    run: Run
    config: dict[str, Any]
    """Of any one tracking mote."""
    start_s: float
    duration_s: float
    reading_count: int
    silent_steps: int
    messages: list[Message]
    track: list[Message]
    truth: Truth | None
    accuracy: Accuracy | None
    traffic: dict[str, Traffic]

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


def read_outcome(run: Run) -> Outcome:
    configs = [entry.config for entry in run.entries("boot") if entry.config["job"] == "track"]
    if not configs:
        raise InputError(f"{run.folder}: no log holds the start of a tracking mote")
    messages = sent_messages(run)
    track = leading_messages(messages)
    readings = run.entries("reading")
    reading_times_s = np.array([entry.time_s for entry in readings])
    start_s, end_s = reading_times_s[[0, -1]].tolist() if len(reading_times_s) else (0.0, 0.0)
    truth = load_truth(run.folder)
    return Outcome(
        run=run,
        config=configs[-1],
        start_s=start_s,
        duration_s=end_s - start_s,
        reading_count=len(reading_times_s),
        silent_steps=len(run.entries("step")) - len(messages),
        messages=messages,
        track=track,
        truth=truth,
        accuracy=measure_accuracy(track, reading_times_s, truth) if truth else None,
        traffic=compare_traffic(
            messages, Counter(each.mote.number for each in readings).values(), configs[-1]
        ),
    )
