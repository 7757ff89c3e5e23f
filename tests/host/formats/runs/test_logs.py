import random

import cbor2
import pytest

from beliefwire.formats.runs.logs import merge_copies
from support.tampering import GAP, NOISE, line_of, wrapped


def boot(number, count=5):
    kinds = ["boot", *["reading"] * (count - 2), "stop"]
    return [line_of([7, number, index, 100 * index, kind, [index]]) for index, kind in enumerate(kinds)]


def read(*lines):
    return merge_copies({"a.log": b"".join(lines)}, 7)


A, B = boot(0), boot(1)
FLIPPED, GARBLED = (A[2][:9] + byte + A[2][10:] for byte in (b"z", b"\xfe"))


@pytest.mark.parametrize(
    ("lines", "event"),
    [
        ([*A[:2], A[2][:15], NOISE["boot banner"], *B], "torn by a reboot"),
        ([*A[:2], A[2][:15], *B], "torn by a reboot"),
        ([*A[:2], A[2][:15], GAP, A[3][12:], A[4]], "torn by a gap"),
        ([A[0], GAP, *A[3:]], "records 1 to 2 are missing"),
        ([*A[:3], GAP], "a marked gap"),
        ([*A[:3], *B], "restarted"),
    ],
)
def test_explained_damage_is_reported_and_passes(lines, event):
    log = read(*lines)
    assert not log.faults
    assert any(event in finding.text for finding in log.events)


@pytest.mark.parametrize(
    ("lines", "line", "fault"),
    [
        ([*A[:2], FLIPPED, *A[3:]], 3, "corrupt"),
        ([*A[:2], FLIPPED, *B], 3, "corrupt"),
        ([*A[:2], GARBLED, *B], 3, "corrupt"),
        ([*A[:2], FLIPPED, GAP, *A[3:]], 3, "corrupt"),
        ([*A[:2], A[2][:15] + b"\n", *A[3:]], 3, "corrupt"),
        ([*A[:2], *A[3:]], 3, "record 2 is missing"),
        ([A[0], GAP, A[1], *A[3:]], 4, "record 2 is missing"),
        ([*A[:2], *B[1:]], 3, "record 0 is missing"),
        ([*A[:3], *A[2:]], 4, "repeated"),
        ([*B, *A], 6, "out of order"),
        ([*A, line_of([8, 0, 5, 0, "stop"])], 6, "mote number 8"),
        (A[:4], 4, "neither a stop"),
        ([], 1, "neither a stop"),
    ],
)
def test_any_other_damage_fails_at_its_line(lines, line, fault):
    first = read(*lines).faults[0]
    assert first.line == line and fault in first.text


def test_copies_mend_each_other_but_must_agree():
    console, flash = b"".join([*A[:2], FLIPPED, *A[3:]]), b"".join([*A[:3], GAP])
    log = merge_copies({"console": console, "flash": flash}, 7)
    assert not log.faults and log.records == read(*A).records
    other = b"".join([A[0], line_of([7, 0, 1, 100, "reading", [99]]), GAP])
    (fault,) = merge_copies({"console": b"".join(A), "flash": other}, 7).faults
    assert "differs from another copy" in fault.text


@pytest.mark.parametrize("prefix", [b"", b"19:50:30.071 -> ", b"[19:46:42:120] ", b"\x1b[0m\xfe", b"> "])
def test_console_noise_costs_no_record(prefix):
    lines = zip(boot(0, len(NOISE)), NOISE.values(), strict=True)
    log = read(*(noise + prefix + line.replace(b"\n", b"\r\n") for line, noise in lines))
    assert log.records == read(*boot(0, len(NOISE))).records
    assert log.foreign and not log.faults


def test_a_mangled_log_never_yields_a_false_record_or_loses_one_unnoticed():
    rng, whole = random.Random(1), b"".join(boot(0, 8))
    true, losses = read(whole).records, 0
    for _ in range(3000):
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            at, source = rng.randrange(len(data) + 1), rng.randrange(len(whole))
            filling = [b"", rng.randbytes(1), rng.randbytes(9), whole[source : source + 40], NOISE["panic"]]
            data[at : at + rng.choice([0, 1, 1, 30])] = rng.choice(filling)
        log = read(data)
        assert all(record in true for record in log.records)
        assert log.records == true or log.faults
        losses += log.records != true
    assert 1000 < losses < 3000


def test_any_bytes_under_a_true_checksum_are_a_record_or_a_fault():
    rng, head = random.Random(2), cbor2.dumps([7, 0, 1, 0, "x", 0])[:-1]
    outcomes = set()
    for _ in range(3000):
        log = read(A[0], wrapped(rng.choice([b"", head]) + rng.randbytes(rng.randrange(12))), *A[2:])
        outcomes.add((len(log.records), bool(log.faults)))
    assert outcomes == {(5, False), (4, True)}


@pytest.mark.parametrize("field", [b"\x81" * 5000 + b"\0", b"\x9b" + b"\x7f" * 8, b"\xd8\x1c\x81\xd8\x1d\0"])
def test_a_record_cannot_unfold_without_end(field):
    log = read(A[0], wrapped(cbor2.dumps([7, 0, 1, 0, "x", 0])[:-1] + field), *A[2:])
    assert "corrupt" in log.faults[0].text
