"""What the live page shows, with the job's own part in it."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from beliefwire.control.live.finished import Finished
from beliefwire.control.live.ongoing import Ongoing
from beliefwire.formats.runs.run import Run
from beliefwire.jobs import job_of
from beliefwire.jobs.registry import find_job
from beliefwire.trial.loading import load_trial


def show_trial(path: Path, device: str | None, say: Callable[[str], None]) -> Ongoing:
    return Ongoing(partial(load_trial, path), cache(lambda job: find_job(job).live), device, say)


def show_run(run: Run) -> Finished:
    return Finished(run, job_of(run).live)
