"""Checks a run against its logs. docs/verification.md says what is checked.

A job's host package (see `runs.results.JOB_PACKAGES`) takes part with a package `verify` that has:

    SETTINGS   the type of the job's table in a mote's configuration, for example a `Shape`
    RECORDS    for each kind of record that the job writes, a tuple type for its fields
    check(run: Run, runtime: Runtime) -> list[Check]
    summary(run: Run) -> dict     what summary.json should hold. Called only if all else passes
    fit(run: Run) -> Fit          optional, and likewise: whether the readings fit the results

The types are checked strictly by pydantic. Records that do not fit them fail the run, and are left out of the
`run` that `check` receives. A run also fails if none of the job's checks counts anything.
"""

from importlib import import_module
from pathlib import Path

from beliefwire.formats.runs.run import open_run
from beliefwire.results.verification.logs import check_logs
from beliefwire.results.verification.shapes import Shape, keep_usable
from beliefwire.results.verification.tables import check_summary
from beliefwire.results.verification.verdict import Check, Verdict
from beliefwire.results.writing import job_package
from beliefwire.runtimes import WorkerError, open_runtime

__all__ = ["Check", "Shape", "Verdict", "verify"]


def verify(folder: Path, runtime: str | None = None) -> Verdict:
    """Print the verdict to show it. Raises InputError if `folder` is not a run. Writes nothing."""
    run = open_run(folder)
    job = import_module(f"{job_package(run)}.verify")
    opened = open_runtime(runtime)
    logs = check_logs(run)
    usable = keep_usable(run, job.SETTINGS, job.RECORDS, logs)
    try:
        checks: list[Check] = job.check(usable, opened)
    except WorkerError as error:
        checks = [Check("Mote code")]
        checks[0].fail(None, f"it stopped on {opened.name}: {error.traceback.strip().splitlines()[-1]}")
    # Tables that were never written are an effect of having no results, so the cause goes first.
    if not any(check.count or (check.faults and check.title != "Tables") for check in checks):
        logs.fail(None, f"there is nothing to verify: no mote logged a result of the {run.manifest.job} job")
    checks.insert(0, logs)
    if not Verdict(folder, checks).passed:
        return Verdict(folder, checks)
    checks.append(check_summary(folder, job.summary(run)))
    return Verdict(folder, checks, job.fit(run) if hasattr(job, "fit") else None)
