"""The one list of jobs. A user's own is registered by lying in the `jobs` folder of their extensions."""

import hashlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

from beliefwire import extensions
from beliefwire.errors import InputError
from beliefwire.formats.trial.schema import TrialFile
from beliefwire.jobs.job import Job

BUILT_IN = {
    "track": "beliefwire.jobs.track",
    "codebook": "beliefwire.jobs.codebook",
    "field": "beliefwire.jobs.field",
}
USUAL_JOB = "track"

# A job's table has its name, beside the other keys of a trial file and of a mote's configuration.
_TAKEN = {*BUILT_IN, *TrialFile.model_fields, *dir(TrialFile), "mote", "role", "run", "log_bytes"}


def all_jobs() -> dict[str, Job]:
    """None of their code is run yet."""
    built_in = {name: Job(name, package) for name, package in BUILT_IN.items()}
    return built_in | {name: _own_job(folder) for name, folder in extensions.files("jobs").items()}


def job_name(text: str) -> str:
    """For a schema or an option: the name as it is spelled here, or ValueError."""
    if (name := text.strip().casefold()) not in all_jobs():
        raise ValueError(
            f"this release knows no job called {text!r:.60}, only {', '.join(all_jobs())}. For one of your "
            f"own, set {extensions.VARIABLE} to the folder that holds it under jobs/"
        )
    return name


def find_job(name: str) -> Job:
    try:
        return all_jobs()[job_name(name)]
    except ValueError as error:
        raise InputError(str(error)) from error


def _own_job(folder: Path) -> Job:
    """Its folder becomes a package, so that `host` can import from `mote`, under a name for that path."""
    extensions.check_name(folder)
    if folder.name in _TAKEN:
        raise InputError(f"{folder}: a job or a setting that is built in has this name. Choose another.")
    package = f"_beliefwire_job_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    spec = ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(package, module_from_spec(spec))
    return Job(folder.name, f"{package}.host", folder / "host")
