"""What the checks found, and how it reads."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from beliefwire.formats.runs.run import Entry
from beliefwire.results.fit import Fit
from beliefwire.runtimes import WorkerError

_MOST_FAULTS_SHOWN = 5
_MOST_NOTES_SHOWN = 12
_MOST_LETTERS = 1500


@dataclass(frozen=True)
class Fault:
    entry: Entry | None
    text: str
    time_s: float = math.inf

    def __str__(self) -> str:
        return f"{_place(self.entry)}: {self.text}" if self.entry else self.text


@dataclass
class Check:
    """`count` is how many things were checked, and `summary` says so in a line. `notes` do not fail a run."""

    title: str
    count: int = 0
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def fail(self, entry: Entry | None, text: str) -> None:
        """`entry` is the record at fault, if one is. `text` says what differs, and by how much."""
        self.faults.append(Fault(entry, text, entry.time_s if entry else math.inf))

    def fail_to_repeat(self, entry: Entry, error: WorkerError) -> None:
        """A rerun that raises is the record's fault. One whose process has ended stops all checking."""
        if error.is_exit:
            raise error
        self.fail(entry, f"the step cannot be repeated: it raises {error.kind}")


@dataclass(frozen=True)
class Verdict:
    folder: Path
    checks: list[Check]
    fit: Fit | None = None
    """Motes can compute just what they should, and still be wrong about the world."""

    @property
    def passed(self) -> bool:
        return not any(check.faults for check in self.checks)

    @property
    def is_misfit(self) -> bool:
        return bool(self.fit and self.fit.is_misfit)

    def first_fault(self) -> tuple[Check, Fault]:
        """At the earliest record that differs; among equals, from the earliest check."""
        found = [(check, fault) for check in self.checks for fault in check.faults]
        return min(found, key=lambda pair: pair[1].time_s)

    def __str__(self) -> str:
        lines = [line for check in self.checks for line in _describe(check)]
        lines += str(self.fit or "").splitlines()
        if self.passed and self.is_misfit:
            lines.append(
                f"Not to be trusted: {self.folder}. The motes computed correctly, but it is a MISFIT."
            )
        elif self.passed:
            lines.append(f"Verified: {self.folder}")
        else:
            check, fault = self.first_fault()
            lines += [f"Not verified: {self.folder}", f"First difference ({check.title}): {fault}"]
        return "\n".join(map(_printable, lines))


def _place(entry: Entry) -> str:
    record = entry.record
    return f"mote {entry.mote.name} at {entry.time_s:.3f} s ({record.file}, line {record.line})"


def _describe(check: Check) -> list[str]:
    faults = [f"fault: {fault}" for fault in sorted(check.faults, key=lambda fault: fault.time_s)]
    notes = [f"note: {note}" for note in check.notes]
    details = _first(faults, _MOST_FAULTS_SHOWN, "faults") + _first(notes, _MOST_NOTES_SHOWN, "notes")
    mark = "FAIL" if faults else "ok" if check.count else "none"
    heading = f"{mark:<5} {check.title}: {check.summary}".removesuffix(": ")
    return [heading, *(f"        {line}" for line in details)]


def _first(lines: list[str], most: int, noun: str) -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"and {len(lines) - most:,} more {noun}"]


def _printable(line: str) -> str:
    """Names and console text must not be able to steer the terminal."""
    shown = line if len(line) <= _MOST_LETTERS else line[:_MOST_LETTERS] + "..."
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in shown)
