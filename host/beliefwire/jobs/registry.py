"""The jobs that a trial can run. Each has a module here, and a table of its name in the trial file."""

from typing import Annotated, Any, Literal

from pydantic import create_model

from beliefwire.formats.choices import AnyCase
from beliefwire.formats.trial.parts import Job
from beliefwire.formats.trial.schema import TrialFile
from beliefwire.jobs.codebook import trial as codebook
from beliefwire.jobs.field import trial as field
from beliefwire.jobs.track import trial as track

JOBS: dict[str, Job[Any]] = {
    "track": track.JOB,
    "codebook": codebook.JOB,
    "field": field.JOB,
}

_FIELDS: dict[str, Any] = {name: (job.section | None, None) for name, job in JOBS.items()}
_FIELDS["job"] = (Annotated[Literal[tuple(JOBS)], AnyCase], ...)
TRIAL_SCHEMA = create_model("TrialFileWithJobs", __base__=TrialFile, **_FIELDS)
