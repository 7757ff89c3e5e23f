"""What a run's logs say."""

from typing import Any

import numpy as np

from beliefwire.errors import InputError
from beliefwire.formats.configuration.features import run_features, to_values
from beliefwire.formats.runs.folder import as_text
from beliefwire.formats.runs.run import Run
from beliefwire.results.outcome import JobOutcome, Tables


class Outcome(JobOutcome):
    def __init__(self, run: Run) -> None:
        features = run_features(run.manifest.job_settings)
        self.names = [feature.name for feature in features]
        self.entries = run.entries("average")
        if {len(entry.record.fields[0]) for entry in self.entries} != {len(features)}:
            raise InputError(f"{run.folder}: the motes logged no average of {len(features)} feature(s).")
        self.means = to_values(features, np.array([entry.record.fields[0] for entry in self.entries]))

    def tables(self) -> Tables:
        rows = [["time_s", "mote", *self.names, "motes_counted"]]
        for entry, mean in zip(self.entries, self.means, strict=True):
            values, count = [f"{value:.12g}" for value in mean], len(entry.record.fields[1])
            rows.append([f"{entry.time_s:.3f}", as_text(entry.mote.name), *values, str(count)])
        return {"average.csv": rows}

    def summary(self) -> dict[str, Any]:
        last = dict(zip(self.names, self.means[-1].tolist(), strict=True))
        return {"job": "average", "averages": len(self.entries), "last": last}
