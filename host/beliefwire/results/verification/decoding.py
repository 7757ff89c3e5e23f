"""What the jobs that send mixtures share in checking them."""

from functools import lru_cache

from beliefwire.formats.runs.run import Entry
from beliefwire.reference.messages import decode
from beliefwire.reference.messages.components import Components
from beliefwire.results.verification.verdict import Check

# The motes' decoder rounds: to whole grid units, and to this share of a deviation or of the total weight.
ROUNDING_UNITS = 4.0
ROUNDING_SHARE = 0.002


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
