"""The jobs, behind one registry. job.py says what one is. These functions serve any of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from beliefwire.errors import InputError
from beliefwire.formats.runs.folder import repeatable_output
from beliefwire.formats.runs.run import Run, open_run
from beliefwire.jobs.job import Job
from beliefwire.jobs.registry import find_job

if TYPE_CHECKING:
    from beliefwire.jobs.replaying import Request
    from beliefwire.results.verification import Verdict
    from beliefwire.results.writing import Results


def job_of(run: Run) -> Job:
    try:
        return find_job(run.manifest.job)
    except InputError as error:
        raise InputError(f"{run.folder}: {error}") from error


def replay(job: str, request: "Request", **options: Any) -> "Results":
    """Makes a whole run, or leaves nothing. An option that is None is left to the job."""
    hooks, given = find_job(job).replay, {key: value for key, value in options.items() if value is not None}
    hooks.refuse_others(job, given)
    with repeatable_output(request.out):
        hooks.write_run(request, **given)
        return write_results(request.out)


def write_results(folder: Path) -> "Results":
    """Its tables, summary and report, from its logs."""
    run = open_run(folder)
    return job_of(run).results.write(run)


def verify(folder: Path, runtime: str | None = None) -> "Verdict":
    """Print the verdict to show it. Raises InputError if `folder` is not a run. Writes nothing."""
    run = open_run(folder)
    return job_of(run).verify.judge(run, runtime)
