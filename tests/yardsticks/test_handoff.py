"""The motes' codecs on the handoff yardstick: the paper's tracking experiment against an exact grid filter.

A few trials run by default. The targets themselves are set for 200, which take about a quarter of an hour:

    HANDOFF_TRIALS=200 pytest -s tests/yardsticks/test_handoff.py
"""

import os
import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import beliefwire
from beliefwire.api.grid import grid_particles
from beliefwire.bench.guests import guest_path

YARDSTICK = Path(__file__).parents[3] / "shared/yardsticks/handoff.py"
BOUNDS = [(-7, 17), (-9, 9)]
FULL = "HANDOFF_TRIALS" in os.environ
TRIALS = int(os.environ.get("HANDOFF_TRIALS", 6))
BUDGETS = (64, 80, 96, 128, 200, 400, 1000) if FULL else (96, 128, 200, 1000)
PAPER_KD = ("paper KD", 1000)
MEDIAN_SLACK = 1 if TRIALS >= 200 else 1.3  # a median of so few is that uncertain


@pytest.fixture(scope="module", params=["paper", "rings"])
def scenario(request):
    return request.param


@pytest.fixture(scope="module")
def scores(scenario, micropython):
    """The KL at each trial and hop, by method and budget."""
    yardstick = runpy.run_path(str(YARDSTICK))
    rows = [
        (name, method, bits)
        for name, method, bits in yardstick["METHODS"]
        if (name, bits) == PAPER_KD or (bits == 200 and (FULL or name == "EM full"))
    ]
    with micropython.start(guest_path("codec")) as worker:
        rows += [("compact", on_a_mote(worker, "compact"), bits) for bits in BUDGETS]
        rows.append(("kd", on_a_mote(worker, "kd"), 1000))
        results = yardstick["score"](rows, scenario, range(TRIALS))
    found = {}
    for (name, _, bits), result in zip(rows, results, strict=True):
        kl = found[name, bits] = result[..., 0]
        used = result[..., 1].mean()
        print(
            f"\n{scenario} {name} {bits}: median {np.median(kl):.3f}, mean {kl.mean():.3f}, {used:.0f} bits",
            end="",
        )
    return found


def on_a_mote(worker, method):
    def code(points, bits, _rng):
        particles = grid_particles(points.clip(*np.transpose(BOUNDS)), BOUNDS)
        data = bytes.fromhex(
            worker.call("encode", *(each.ravel().tolist() for each in particles), bits, method)
        )
        assert 8 * len(data) <= bits
        mixture = beliefwire.decode(data, bounds=BOUNDS)
        return (mixture.weights, mixture.means, mixture.covariances), 8 * len(data)

    return code


def mean_is_no_worse(ours, theirs):
    """Within two paired standard errors."""
    gaps = (ours - theirs).mean(axis=1)
    return gaps.mean() <= 2 * gaps.std(ddof=1) / np.sqrt(len(gaps))


def test_compact_matches_the_papers_thousand_bits(scenario, scores):
    for bits in {"paper": (96, 128), "rings": (200,)}[scenario]:
        assert np.median(scores["compact", bits]) <= MEDIAN_SLACK * np.median(scores[PAPER_KD])
        assert mean_is_no_worse(scores["compact", bits], 1.25 * scores[PAPER_KD])


def test_compact_matches_every_rival_at_200_bits(scores):
    ours = scores["compact", 200]
    rivals = [row for row in scores if row[1] == 200 and row[0] != "compact"]
    assert rivals
    for row in rivals:
        assert np.median(ours) <= MEDIAN_SLACK * np.median(scores[row]), row
        assert mean_is_no_worse(ours, scores[row]), row


def test_more_bits_are_never_worse(scores):
    """Once bits stop mattering, medians differ by chance, by a few percent."""
    for fewer, more in combinations([scores["compact", bits] for bits in BUDGETS], 2):
        assert np.median(more) <= 1.05 * MEDIAN_SLACK * np.median(fewer)
        assert mean_is_no_worse(more, fewer)


def test_kd_matches_the_papers_ideal_coder(scores):
    assert np.median(scores["kd", 1000]) <= 1.15 * MEDIAN_SLACK * np.median(scores[PAPER_KD])
