"""Reads from the air alone whether the anchors share one belief. docs/messages.md has the header."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from beliefwire.rehearsal.campaign.trace import Frame

_BELIEF = 1


class Hop(NamedTuple):
    end_us: int
    sender: int
    number: int
    parent: int


def hops(frames: list[Frame]) -> Iterator[Hop]:
    for sender, start_us, airtime_us, _, plain in sorted(frames, key=lambda frame: frame.start_us):
        if plain and plain[1] & 15 == _BELIEF:
            yield Hop(start_us + airtime_us, sender, int.from_bytes(plain[2:4]), plain[4])


def recovery_us(frames: list[Frame], anchors: list[int], since_us: int) -> int | None:
    """When some belief first had every anchor among its ancestors, and every anchor then built on such a one.

    Only frames from `since_us` on count. Two leaders who ignore each other never get there, nor does a mote
    that is deaf, silent or ignored.
    """
    ancestors: dict[tuple[int, int], set[int]] = {}
    informed = set()
    for hop in hops([frame for frame in frames if frame.start_us >= since_us]):
        line = ancestors[hop.sender, hop.number] = ancestors.get((hop.parent, hop.number - 1), set()) | {
            hop.sender
        }
        if line >= set(anchors):
            informed.add(hop.sender)
        if informed >= set(anchors):
            return hop.end_us
    return None


def rivalries(frames: list[Frame]) -> int:
    """How often two motes led at once: each sent a belief made from the same one."""
    return sum(
        (one.number, one.parent) == (other.number, other.parent) and one.sender != other.sender
        for one, other in pairwise(hops(frames))
    )
