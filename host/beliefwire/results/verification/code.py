"""Which records came from today's mote code? Only those can be repeated to the byte."""

from collections.abc import Iterable

from beliefwire.formats.runs.run import Entry
from beliefwire.results.verification.verdict import Check
from beliefwire.runtimes.bundle import code_digest


class Code:
    def __init__(self) -> None:
        self._digest = code_digest()

    def is_todays(self, entry: Entry) -> bool:
        return entry.platform.get("code") == self._digest

    def note_others(self, check: Check, entries: Iterable[Entry], noun: str) -> None:
        """Say how many of these `check` left out."""
        if others := [entry for entry in entries if not self.is_todays(entry)]:
            digests = sorted({str(entry.platform.get("code", "release 0.1.0")) for entry in others})
            check.notes.append(
                f"left out for {len(others):,} {noun}: the motes ran other code ({', '.join(digests)}) "
                f"than this beliefwire has ({self._digest})"
            )
