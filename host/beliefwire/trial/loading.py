"""Reads a trial file, with the table of whichever job it names."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, create_model

from beliefwire.errors import InputError
from beliefwire.formats.toml import read_toml
from beliefwire.formats.trial.schema import TrialFile
from beliefwire.formats.trial.trial import Trial, resolve
from beliefwire.jobs.job import Job
from beliefwire.jobs.registry import all_jobs, find_job, job_name


def load_trial(path: Path) -> Trial:
    if not path.is_file():
        raise InputError(f"There is no trial file {path}. `beliefwire init` writes one.")
    file = read_toml(path, trial_schema())
    return resolve(file, path, find_job(file.job).trial)


def trial_schema() -> type[TrialFile]:
    return _schema_with(tuple(all_jobs().values()))


@cache
def _schema_with(jobs: tuple[Job, ...]) -> type[TrialFile]:
    fields: dict[str, Any] = {job.name: (job.trial.section | None, None) for job in jobs}
    fields["job"] = (Annotated[str, AfterValidator(job_name)], ...)
    return create_model("TrialFileWithJobs", __base__=TrialFile, **fields)
