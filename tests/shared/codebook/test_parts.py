"""Messages that take several frames."""

import random

import pytest

from beliefwire.formats.configuration.features import MOST_FEATURES
from beliefwire.jobs.codebook.settings import LEAST_BITS, Choices
from bw_shared.codebook.points import MOST_POINTS, pack_points
from bw_shared.codebook.tree import Tree
from bw_shared.codebook.wire import SUMMARY

PARENT, CHILD = 1, 2


def tree(mote, parent, life=0):
    radio = {"kind": "espnow", "duty_ppm": None, "max_frame_bytes": Choices(bits=LEAST_BITS).frame_bytes("")}
    config = {"mote": mote, "radio": radio, "codebook": Choices().table(2, 2)}
    return Tree(config, b"name", 0, parent, life)


def parts(message, life):
    child = tree(CHILD, PARENT, life)
    child.offer(SUMMARY, message)
    return child.outbox


def put_together(frames):
    """What the parent first takes for the child's summary."""
    parent = tree(PARENT, 0)
    parent.expect(SUMMARY)
    parent.hear(0, parts(b"\0" * 99, 0)[0][:7])  # too short for a part, but it names its parent
    fetching = parent.fetch()
    for frame in frames:
        parent.hear(0, frame)
        try:
            next(fetching)
        except StopIteration as done:
            return done.value[1]
    return None


@pytest.mark.parametrize("seed", range(12))
def test_the_parts_from_before_and_after_a_restart_are_never_joined(seed):
    rng = random.Random(seed)
    before, after = (rng.randbytes(rng.randrange(70, 200)) for _ in range(2))
    life = rng.getrandbits(40)
    old, new = parts(before, life), parts(after, life + rng.randint(1, 3))
    del old[rng.randrange(len(old))]
    assert put_together([*old, *rng.sample(new, len(new))]) == after


def test_the_longest_summary_fits_the_parts_of_the_shortest_frame():
    places = [32767 * (index // MOST_FEATURES % 2) for index in range(MOST_POINTS * MOST_FEATURES)]
    message = pack_points(254, places, MOST_POINTS, MOST_FEATURES, 4, [2**29] * MOST_POINTS)
    assert len(message) > 850
    assert len({frame[7] % 32 for frame in parts(message, 3)}) == len(parts(message, 3))
