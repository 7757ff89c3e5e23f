"""Commands that a mote must not obey, and input that must not hurt it."""

import hashlib
import random
import zlib

import pytest

from beliefwire.trial import load_trial
from support.boards import sealed
from support.deployment import SQUARE

STOP, WRITE, COMMIT, PROBE = 3, 4, 5, 6  # as in docs/messages.md
COUNTER = 1 << 30


@pytest.fixture
def key(field):
    field.lay_out(SQUARE[:3], placed=False)
    return load_trial(field.path).key()


def boot_tag(field, number):
    return (field.records(number)[-1].boot % 65536).to_bytes(2)


def command(sender, to, order, arguments=b""):
    return bytes((sender, 11, to, 77, order)) + arguments


def line(key, frame):
    return b"#BWC1:" + (frame + hashlib.sha256(key + frame).digest()[:4]).hex().encode() + b"\n"


def test_only_a_command_sealed_with_the_key_is_obeyed(field, key):
    stop = command(field.gateway, 1, STOP, boot_tag(field, 1))
    genuine = sealed(stop, COUNTER, key)
    for forgery in (
        sealed(stop, COUNTER, bytes(16)),
        stop + bytes(9),
        genuine[:-1] + bytes([genuine[-1] ^ 1]),
    ):
        field.inject(1, forgery)
    field.run(1)
    assert len(field.boots(1)) == 1
    field.inject(1, genuine)
    field.run(1)
    assert field.boots(1)[-1]["run"] is False


def test_the_days_frames_played_again_change_nothing_even_after_a_power_cut(field, key):
    field.radio("start", "one")
    recorded = [frame for number in (2, 3, field.gateway) for _, _, frame in field.air(number)]
    field.call("switch_off", 1)
    field.call("switch_on", 1)
    field.run(0.5)
    for frame in recorded:
        field.call("inject", 1, [[frame.hex(), -60, 0]])
        field.run(0.05)
    assert [boot.get("run") for boot in field.boots(1)] == [None, False, "one", "one"]
    assert field.status(1)["replayed"] >= len(recorded)


def test_a_command_held_back_until_a_later_boot_is_refused(field, key):
    """The mote never heard this relay's frame, so its counter is new."""
    held = sealed(command(2, 1, STOP, boot_tag(field, 1)), COUNTER, key)
    field.call("switch_off", 1)
    field.call("switch_on", 1)
    field.inject(1, held)
    field.run(1)
    assert [boot.get("run") for boot in field.boots(1)] == [None, None]
    assert len(field.air(1)[-1][2]) == 6 + 9  # it did answer


@pytest.mark.parametrize("stopped", [False, True], ids=["running", "stopped"])
def test_fuzzed_commands_from_a_holder_of_the_key_neither_crash_nor_change_a_mote(field, key, stopped):
    if stopped:
        field.radio("stop")
    for number in (2, 3, field.gateway, field.beacon):
        field.call("switch_off", number)
    rng, boots, tag = random.Random(0), field.boots(1), boot_tag(field, 1)
    stored = (field.folder(1) / "config.json").read_bytes()
    texts = [b"[]", b"7", b'{"run":1.5}', b'{"run":"x"}', b'{"max_frame_bytes":"a"}', b"[" * 20, b"\xff", b""]
    texts += [zlib.compress(text, wbits=-11) for text in texts]
    for count in range(1200):
        noise = rng.randbytes(rng.choice([0, 1, 2, 4, 7, rng.randrange(230)]))
        frame = rng.choice(
            [
                bytes((2, rng.randrange(16) << 4 | rng.choice([11, 12, 13]), rng.randrange(2))) + noise,
                command(2, 1, rng.choice([0, 1, 2, 7, 255]), noise),
                command(2, 1, rng.choice([WRITE, COMMIT, PROBE]), tag + noise),
                command(2, 1, COMMIT, tag + bytes(2) + rng.randbytes(3) + rng.choice(texts)),
            ]
        )
        field.call("inject", 1, [[sealed(frame, COUNTER + count, key).hex(), -rng.randrange(200), 0]])
        field.run(0.02)
    assert len(field.air(1)) > 100
    assert (field.records(1, "crash"), field.records(1, "withheld"), field.boots(1)) == ([], [], boots)
    assert (field.folder(1) / "config.json").read_bytes() == stored


def test_the_gateway_obeys_only_whole_lines_of_its_own_trial(field, key):
    rng = random.Random(0)
    good = line(key, bytes((0, 1 << 4 | 11, field.gateway, 1, 77, STOP)) + boot_tag(field, 1))
    bad = [line(bytes(16), bytes.fromhex(good[6:-9].decode())), b"x" * 259, b"#BWC1:\n", b"\n"]
    bad += [good[:at] + good[at + 1 :] for at in range(len(good) - 1)]
    bad += [rng.randbytes(rng.randrange(260)) for _ in range(25)]
    bad += [line(key, bytes((0, 11, field.gateway))[:size]) for size in range(4)]
    for typed in bad:
        field.write(typed)
        field.run(0.05)
    assert (field.records(field.gateway, "command"), field.records(field.gateway, "crash")) == ([], [])
    field.write(b"half a line" + good)
    field.run(1)
    assert field.boots(1)[-1]["run"] is False
