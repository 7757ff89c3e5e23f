"""The cipher against published vectors, and all that reads the air or a sensor against seeded damage."""

import re
from pathlib import Path
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from support.boards import KEY, configure, sealed, tracking

NIST_KEY = "404142434445464748494a4b4c4d4e4f"
# SP 800-38C, appendix C: the lengths of nonce, associated data, payload and tag, and the result.
NIST_VECTORS = [
    (7, 8, 4, 4, "7162015b4dac255d"),
    (8, 16, 16, 6, "d2a1f0e051ea5f62081a7792073d593d1fc64fbfaccd"),
    (12, 20, 24, 8, "e3b201a9f5b71a7a9b1ceaeccd97e70b6176aad9a4428aa5484392fbc1b09951"),
]
LINES = {
    "dwm1001": {
        b"DIST,2,AN0,1151,5.00,8.00,2.25,6.48,AN1,0CA8,0.00,8.00,2.25,6.51,POS,2.55,2.01,1.71,98\r": [
            6480,
            6510,
        ],
        b"dwm> DIST,1,AN0,1151,5.00,8.00,2.25,-0.03\r": [0],
        b"1151[5.00,8.00,2.25]=6.48 0CA8[0.00,8.00,2.25]=16.51 le_us=2576 est[2.57,1.98,1.68,100]\r": [
            6480,
            16510,
        ],
    },
    "ryuw122": {
        b"+ANCHOR_RCV=TARGET01,5,HELLO,40 cm\r": [400],
        b"+ANCHOR_RCV=TARGET01,7,a,1 cm,,1234 cm,-78\r": [12340],
        b"+ANCHOR_RCV=TARGET01,0,,7 cm\r": [70],
    },
}


@pytest.fixture(scope="module")
def parsers(micropython):
    with micropython.start(Path(__file__).with_name("parsers_guest.py"), heap_bytes=32 << 20) as worker:
        yield worker.call


def damaged(rng, data):
    """With a few bytes changed, lost, added or repeated."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice((0, 1, 1, 2, 9, 300))
        filling = rng.choice(
            (b"", rng.randbytes(1), bytes(rng.choices(data or b"0")), 3 * data[start:end], b"9" * 6)
        )
        data = data[:start] + filling + data[end:]
    return data


def counting(first, count):
    return bytes(range(first, first + count)).hex()


@pytest.mark.parametrize(("nonce", "associated", "payload", "tag", "expected"), NIST_VECTORS)
def test_ccm_gives_nists_vectors(parsers, nonce, associated, payload, tag, expected):
    plain = counting(0x20, payload)
    result = parsers(
        "encrypt_and_decrypt", NIST_KEY, counting(0x10, nonce), plain, counting(0, associated), tag
    )
    assert result == [expected, plain]


def test_ccm_agrees_with_the_cryptography_package_at_every_length(parsers):
    rng = Random(1)
    for length in range(256):
        parts = [
            rng.randbytes(size) for size in (16, rng.randint(7, 13), length, rng.choice((0, 0, 14, 15, 40)))
        ]
        tag_bytes = rng.choice((4, 8, 16))
        expected = AESCCM(parts[0], tag_bytes).encrypt(*parts[1:])
        result = parsers("encrypt_and_decrypt", *(part.hex() for part in parts), tag_bytes)
        assert result == [expected.hex(), parts[2].hex()]


def test_only_an_untouched_frame_unseals(parsers):
    rng = Random(2)
    contents = [(rng.getrandbits(rng.randint(1, 40)), rng.randbytes(rng.randint(2, 60))) for _ in range(200)]
    genuine = {sealed(frame, counter): [counter, frame.hex()] for counter, frame in contents}
    frames = [*genuine, *(damaged(rng, each) for each in 20 * list(genuine)), *map(rng.randbytes, range(256))]
    opened = parsers("unseal_each", KEY.hex(), [frame.hex() for frame in frames])
    assert opened == [genuine.get(frame) for frame in frames]


@pytest.mark.parametrize("kind", LINES)
def test_a_damaged_line_gives_only_ranges_that_it_spells_out(parsers, kind):
    rng = Random(3)
    lines = [*LINES[kind], *(damaged(rng, line) for line in 1000 * list(LINES[kind]))]
    results = parsers("ranges_of_each", f"{kind}_ranges", [line.hex() for line in lines])
    assert [[range_mm for _, range_mm in each] for each in results[:3]] == list(LINES[kind].values())
    assert 500 < sum(map(bool, results)) < 2500
    for line, ranges in zip(lines, results, strict=True):
        for _, range_mm in ranges:
            assert 0 <= range_mm < 10**7
            metres = rb"[,=]\s*(0*%d\.%02d|-\d+\.\d\d)(\s|,|DIST,|$)" % divmod(range_mm // 10, 100)
            assert re.search(metres if kind == "dwm1001" else rb"%d\s*cm" % (range_mm // 10), line), line


@pytest.mark.parametrize(("kind", "peer"), [("dwm1001", "1151"), ("ryuw122", "TARGET01")])
def test_a_noisy_sensor_does_not_crash_a_tracking_mote(bench, kind, peer):
    rng = Random(4)
    sensor = {"kind": kind, "tx": 17, "rx": 16, "peer": peer, "period_ms": 500}
    bench.add(configure(1, sensor=sensor, **tracking(1, "range")))
    first, (expected_mm, *_) = next(iter(LINES[kind].items()))
    noise = [b"".join(damaged(rng, line + b"\n") for line in 3 * list(LINES[kind])) for _ in range(80)]
    for data in [*noise, rng.randbytes(3000), b"\n" + first + b"\n"]:
        bench.do(1, f"board.uart_input.extend({data!r})")
        bench.run(0.2)
    assert bench.records(1, "crash") == []
    assert len(bench.records(1, "step")) > 10
    assert bench.records(1, "reading")[-1].fields == [[expected_mm]]


@pytest.mark.parametrize(
    "changes", [{}, {"run": False}, {"role": "gateway"}], ids=["running", "idle", "gateway"]
)
def test_no_authentic_frame_crashes_a_mote(bench, changes):
    """As from a mote of the same trial with other settings, or another release."""
    rng = Random(5)
    listening = {"sensor": {"kind": "beacon_rssi", "beacon": 4}}
    bench.add(configure(1, **listening, **tracking(1), **changes))
    for turn in range(150):
        frames = []
        for _ in range(12):
            head = bytes((rng.choice((2, 4)), rng.choice((rng.randrange(256), 1, 11, 12, 13))))
            size = rng.choice((rng.randrange(12), 28, rng.randrange(100)))
            frames.append(head + bytes(rng.choice((0, 1, 255, rng.randrange(256))) for _ in range(size)))
        counters = range(12 * turn, 12 * turn + 12)
        bench.call(
            "inject",
            1,
            [[sealed(*each).hex(), -60, 0] for each in zip(frames, counters, strict=True)] if turn else [],
        )
        bench.run(0.1)
    assert bench.records(1, "crash") == []
    assert bench.status(1)["received"] == 149 * 12
