from array import array

import numpy as np
import pytest

from beliefwire.reference.codebook.messages import decode_moments, decode_points
from bw_shared.codebook.learner import Learner
from bw_shared.codebook.moments import Moments
from bw_shared.codebook.points import pack_points
from bw_shared.codebook.reservoir import Reservoir
from bw_shared.codebook.wire import is_newer
from bw_shared.kernels import viper_set
from bw_shared.number_lines import thousandths


def octets(*fields):
    bits = "".join(fields).replace(" ", "")
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def test_moments_are_laid_out_as_documented():
    message = octets("00010 0", "00100 010", "1 00011 00", "00011 01")  # 2 motes, 10 readings, -4, 5
    moments = Moments(1)
    moments.add(1, 5, [-8], [3])
    moments.add(1, 5, [0], [3])
    assert moments.pack() == message
    decoded = decode_moments(message, 1)
    assert (decoded.motes, decoded.count, decoded.means[0], decoded.spreads[0]) == (2, 10, -4, 5)


def test_a_summary_is_laid_out_as_documented():
    message = octets(
        "00001", "00010 0", "01010 000000000",  # 1 mote, 2 points, a step of 512
        "100000000000000 0010", "00", "11",  # from the centre, in 2 bits
        "00111 000000", "11111", "01111",  # 4 readings at the most; levels 32 and 16
    )  # fmt: skip
    assert pack_points(1, array("H", [16384, 17900]), 2, 1, 512, [64, 16]) == message
    decoded = decode_points(message, 1)
    assert (decoded.scores.tolist(), decoded.weights.tolist()) == ([[0], [1.5]], [4, 1])


def test_garbage_is_taken_or_refused_without_harm():
    rng, refused = np.random.default_rng(0), 0
    learner = Learner({"features": 2, "size": 4, "method": "tree", "scale": "auto"}, viper_set, 0)
    learner.reservoir.add([1, 2])
    for trial in range(400):
        learner.begin(b"name")
        list(learner.take(1, learner.moments.pack()))
        try:
            list(learner.take(trial % 4, rng.bytes(rng.integers(60)) if trial % 3 else bytes(trial % 7)))
        except IndexError:
            refused += 1
    assert 100 < refused < 400


def test_the_sample_is_uniform_over_time_and_shuffled():
    reservoir = Reservoir(1, seed=3)
    for value in range(5000):
        reservoir.add([value])
        if value == 399:
            assert sorted(reservoir.values[:400]) == list(range(400))
            assert abs(np.corrcoef(reservoir.values[:400], range(400))[0, 1]) < 0.15
    assert len(set(reservoir.values)) == 512
    assert np.histogram(reservoir.values, 4, (0, 5000))[0] == pytest.approx([128] * 4, abs=30)


def test_round_numbers_wrap_and_two_names_are_never_both_newer():
    assert is_newer(b"\x00aaa", b"\xffzzz")
    for number in range(256):
        assert is_newer(bytes([number]) + b"aab", b"\x07aaa") != is_newer(
            b"\x07aaa", bytes([number]) + b"aab"
        )


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (b"21.5,-48.25\r", [21500, -48250]),
        (b" +1; .5\t7. -0.0005", [1000, 500, 7000, -1]),
        *[
            (line, [])
            for line in (b"t=21.5", b"1e3", b"nan", b"-", b"1.2.3", b"--1", b"600000", b"\xff1", b"")
        ],
    ],
)
def test_lines_of_numbers(line, values):
    assert thousandths(line) == values
