"""What the jobs share in checking their messages."""

from collections.abc import Iterable
from functools import lru_cache

from beliefwire.formats.runs.run import Entry
from beliefwire.reference.messages import decode
from beliefwire.reference.messages.components import Components
from beliefwire.results.verification.verdict import Check
from beliefwire.runtimes.bundle import code_digest

# The motes' decoder rounds: to whole grid units, and to this share of a deviation or of the total weight.
ROUNDING_UNITS = 4.0
ROUNDING_SHARE = 0.002


class Code:
    """Which records came from today's mote code? Only those can be repeated to the byte."""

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


@lru_cache(maxsize=256)  # for the next steps, which start from it
def decode_or_none(message: bytes, dimensions: int) -> Components | None:
    """By the float reference."""
    try:
        return decode(message, dimensions)
    except ValueError:
        return None


def check_length(check: Check, entry: Entry, message: bytes, most_bits: int) -> None:
    if 8 * len(message) > most_bits:
        check.fail(entry, f"the message has {8 * len(message)} bits, but the limit is {most_bits}")
