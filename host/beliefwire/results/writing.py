"""Writes a run's tables, summary and report from its logs."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from beliefwire.errors import InputError
from beliefwire.formats.runs.run import Run, open_run
from beliefwire.results.fit import Fit

# The host package for each job. Its `results.write(run)` returns `Results`.
JOB_PACKAGES = {
    "track": "beliefwire.jobs.track",
    "codebook": "beliefwire.jobs.codebook",
    "field": "beliefwire.jobs.field",
}


@dataclass(frozen=True)
class Results:
    text: str
    """A few lines for the terminal."""
    fit: Fit | None = None

    @property
    def is_misfit(self) -> bool:
        return bool(self.fit and self.fit.is_misfit)

    def __str__(self) -> str:
        return f"{self.text}\n{self.fit}" if self.fit else self.text


def job_package(run: Run) -> str:
    if run.manifest.job not in JOB_PACKAGES:
        raise InputError(f"{run.folder}: this release knows no job called {run.manifest.job!r}")
    return JOB_PACKAGES[run.manifest.job]


def write_results(folder: Path) -> Results:
    return write_run_results(open_run(folder))


def write_run_results(run: Run) -> Results:
    results: Results = import_module(f"{job_package(run)}.results").write(run)
    return replace(results, text=f"{results.text}\nReport: {run.folder / 'report.html'}")
