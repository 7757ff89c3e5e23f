"""What the radio commands keep beside the trial file: the named runs, and all that the gateway printed."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from beliefwire.errors import InputError
from beliefwire.formats.trial.snapshot import Setup
from beliefwire.storage import read_stored, write_stored
from bw_shared.control.protocol import run_tag

MAX_NAME_LENGTH = 32


class NamedRun(BaseModel):
    name: str
    started_utc_s: float
    stopped_utc_s: float | None = None
    setup: Setup
    """The trial as it stood at the start. Its file may change before the logs are collected."""


class _LedgerFile(BaseModel):
    version: Literal[1] = 1
    runs: list[NamedRun] = []
    surveys: int = 0


def radio_folder(trial_path: Path) -> Path:
    return trial_path.with_suffix(".radio")


def console_folder(trial_path: Path) -> Path:
    return radio_folder(trial_path) / "console"


def check_name(name: str) -> None:
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() and name == name.strip()):
        raise InputError(
            f"A run's name is 1 to {MAX_NAME_LENGTH} printable characters, with no space at either end."
        )


class Ledger:
    """Only the program that holds the gateway's port writes it."""

    def __init__(self, trial_path: Path) -> None:
        self._path = radio_folder(trial_path) / "runs.json"

    def runs(self) -> list[NamedRun]:
        """Oldest first."""
        return self._load().runs

    def going(self) -> NamedRun | None:
        return next((run for run in self.runs() if run.stopped_utc_s is None), None)

    def refuse_during_a_run(self) -> None:
        if going := self.going():
            raise InputError(f"The run {going.name!r} is going. End it first, with `beliefwire radio stop`.")

    def check_start(self, name: str, setup: Setup) -> None:
        """The run that is going may be started again, for motes that missed it."""
        check_name(name)
        going = self.going()
        if going and going.name == name:
            if [mote.config for mote in going.setup.motes] != [mote.config for mote in setup.motes]:
                raise InputError(f"The trial has changed since {name!r} was started. Choose a new name.")
            return
        for run in self.runs():
            if run.name.casefold() == name.casefold():
                raise InputError(f"There has been a run called {run.name!r} already. Choose a new name.")
            if run_tag(run.name) == run_tag(name):
                raise InputError(f"By chance, {name!r} has the checksum of {run.name!r}. Choose another.")

    def begin(self, name: str, setup: Setup, utc_s: float) -> None:
        """Ends any other run."""
        if (going := self.going()) and going.name == name:
            return
        self.end(utc_s)
        file = self._load()
        file.runs.append(NamedRun(name=name, started_utc_s=utc_s, setup=setup))
        self._save(file)

    def end(self, utc_s: float) -> None:
        if self.going():
            file = self._load()
            file.runs[-1].stopped_utc_s = utc_s
            self._save(file)

    def next_survey(self) -> int:
        """By its number, a mote tells one survey's probes from the last one's."""
        file = self._load()
        file.surveys += 1
        self._save(file)
        return file.surveys

    def _load(self) -> _LedgerFile:
        return read_stored(self._path, _LedgerFile) if self._path.exists() else _LedgerFile()

    def _save(self, file: _LedgerFile) -> None:
        self._path.parent.mkdir(exist_ok=True)
        write_stored(self._path, file)
