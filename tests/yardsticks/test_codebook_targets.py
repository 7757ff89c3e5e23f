"""The motes' default on the d-KL yardstick's two moons, scored by the yardstick, and on telosb.

A few trials run by default. The targets themselves are set for 60, which take about two minutes:

    CODEBOOK_TRIALS=60 pytest -s tests/yardsticks/test_codebook_targets.py
"""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest

from beliefwire.bench.codebook.motes import learned, on_recording
from beliefwire.bench.codebook.world import World
from beliefwire.data import recording_path
from beliefwire.jobs.codebook.settings import AT_THE_END_S, Choices
from beliefwire.virtual.emulator.session import Conditions

YARDSTICK = Path(__file__).parents[3] / "shared/yardsticks/dkl.py"
TRIALS = int(os.environ.get("CODEBOOK_TRIALS", 2))

pytestmark = pytest.mark.usefixtures("micropython")


@pytest.mark.parametrize(("share", "loss", "most"), [(0.7, 0, 1.03), (0.9, 0, 1.03), (0.9, 0.3, 1.05)])
def test_two_moons(share, loss, most):
    yardstick = runpy.run_path(str(YARDSTICK))
    theirs, books, bits = yardstick["world"](share, trials=TRIALS, seed=7), [], []
    for trial, links in enumerate(theirs.links):
        recording = World(theirs.train[:, :, trial].T, None, links).recording()
        choices, conditions = Choices(size=10, learn_s=AT_THE_END_S), Conditions(loss=loss, seed=trial)
        with learned(recording, choices, conditions, links) as outcome:
            summary = outcome.summary()
            assert summary["motes_agreed"] == 10
            books.append(outcome.codewords(outcome.final))
            bits.append([summary["payload_bits_per_mote"], summary["bits_per_mote"]])
    pooled = yardstick["kmeans"](yardstick["pool"](theirs.train), yardstick["PAPER"])
    ours, kmeans = (
        yardstick["distortion"](each, theirs.test).mean() for each in (np.array(books).T[..., None], pooled)
    )
    print(
        f"\n{share}, loss {loss}: {ours:.4f}, KMeans {kmeans:.4f}; bits {np.mean(bits, axis=0).round()}",
        end="",
    )
    assert ours <= most * kmeans
    assert max(payload for payload, _ in bits) <= 6000


def test_telosb():
    scores = on_recording(recording_path("telosb"), Choices(size=16, learn_s=AT_THE_END_S), Conditions())
    assert scores["kmeans"] == pytest.approx(0.232, abs=0.002)
    assert scores["distortion"] <= 1.1 * scores["kmeans"]
    assert scores["bits_per_mote"] <= scores["raw_bits_per_mote"] / 10
