"""What a job is to the host. docs/extending.md walks through a small one.

On a mote, a job is the package `bw_shared.NAME`, whose `job.JOB` is a `bw_shared.job.Job`. On the host it is
a package with one module for each property of `Job` below. That module's `HOOKS` has the property's type,
where each hook is described. A module is imported only when a command needs it, so `plan` loads no plotting.

The packages below this one are handed these hooks, and never name a job.
"""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from beliefwire.errors import InputError
from beliefwire.formats.trial.parts import TrialHooks

if TYPE_CHECKING:
    from beliefwire.control.live.hooks import LiveHooks
    from beliefwire.deploy.collecting.hooks import CollectingHooks
    from beliefwire.jobs.replaying import ReplayHooks
    from beliefwire.results.verification import VerifyHooks
    from beliefwire.results.writing import ResultHooks

Hooks = TypeVar("Hooks")


@dataclass(frozen=True)
class Job:
    name: str
    package: str
    own_folder: Path | None = None
    """Where that package lies, if it is the user's."""

    @property
    def trial(self) -> TrialHooks[Any]:
        """Its table in a trial file, the settings that each mote gets from that, and their cost."""
        return self._hooks("trial", TrialHooks)

    @property
    def replay(self) -> "ReplayHooks":
        """Feeds a recording to emulated motes."""
        from beliefwire.jobs.replaying import ReplayHooks

        return self._hooks("replay", ReplayHooks)

    @property
    def results(self) -> "ResultHooks[Any]":
        """From a run's logs, its tables, summary, report and exports."""
        from beliefwire.results.writing import ResultHooks

        return self._hooks("results", ResultHooks)

    @property
    def verify(self) -> "VerifyHooks":
        """The shapes of its records, and its checks of them."""
        from beliefwire.results.verification import VerifyHooks

        return self._hooks("verify", VerifyHooks)

    @property
    def collecting(self) -> "CollectingHooks":
        """Optional: what it asks of a collected run, and its use for `--truth`."""
        from beliefwire.deploy.collecting.hooks import CollectingHooks

        return self._hooks("collecting", CollectingHooks) if self._has("collecting") else CollectingHooks()

    @property
    def live(self) -> "LiveHooks":
        """Optional: what the live page draws besides the motes."""
        from beliefwire.control.live.hooks import LiveHooks

        return self._hooks("live", LiveHooks) if self._has("live") else LiveHooks()

    def _has(self, part: str) -> bool:
        return find_spec(f"{self.package}.{part}") is not None

    def _hooks(self, part: str, kind: type[Hooks]) -> Hooks:
        where = f"{self.own_folder / part}.py" if self.own_folder else f"{self.package}.{part}"
        try:
            hooks = getattr(import_module(f"{self.package}.{part}"), "HOOKS", None)
        except Exception as error:
            if not self.own_folder:
                raise
            raise InputError(f"{where} does not load: {error!r}") from error
        if not isinstance(hooks, kind):
            raise InputError(f"{where} must define HOOKS, a {kind.__name__}")
        return hooks
