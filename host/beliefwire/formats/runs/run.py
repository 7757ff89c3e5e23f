"""Opens a run: its manifest and every mote's records."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beliefwire.formats.runs.logs import Finding, Log, merge_copies
from beliefwire.formats.runs.manifest import Manifest, MoteEntry, load_manifest
from beliefwire.formats.runs.records import Record


@dataclass(frozen=True, slots=True)
class Entry:
    """A record in its setting: its mote, its time on the run's time line and the configuration in force."""

    mote: MoteEntry
    time_s: float
    config: dict[str, Any]
    record: Record
    platform: dict[str, Any]
    """What the boot record says of the board and its code."""


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: Manifest
    logs: dict[int, Log]
    """By mote number."""

    def entries(self, *kinds: str) -> list[Entry]:
        """All motes' records of these kinds, in time order."""
        found = [entry for mote in self.manifest.motes for entry in self._entries(mote, kinds)]
        return sorted(found, key=lambda entry: entry.time_s)

    def by_mote(self, kind: str) -> defaultdict[int, list[Entry]]:
        """The same by mote number, with only those motes that have any."""
        found = defaultdict(list)
        for entry in self.entries(kind):
            found[entry.mote.number].append(entry)
        return found

    def _entries(self, mote: MoteEntry, kinds: tuple[str, ...]) -> Iterator[Entry]:
        config, platform = None, {}
        for record in self.logs[mote.number].records:
            if record.kind == "boot":
                config, platform = record.fields[0], record.fields[-1]
            if record.kind in kinds and config is not None and record.boot in mote.clocks:
                yield Entry(mote, mote.clocks[record.boot].time_s(record.time_ms), config, record, platform)


def open_run(folder: Path) -> Run:
    manifest = load_manifest(folder)
    return Run(folder, manifest, {mote.number: _read_logs(folder, mote) for mote in manifest.motes})


def _read_logs(folder: Path, mote: MoteEntry) -> Log:
    copies, unreadable = {}, []
    for file in mote.logs:
        try:
            copies[file] = (folder / file).read_bytes()
        except OSError as error:
            unreadable.append(Finding(file, 1, f"cannot read it: {error.strerror}"))
    log = merge_copies(copies, mote.number)
    log.faults += unreadable
    return log
