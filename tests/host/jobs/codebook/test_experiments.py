"""The benchmark's parts, with few trials."""

import numpy as np
import pytest

from beliefwire.bench.codebook import paper
from beliefwire.bench.codebook.floats import Case, score
from beliefwire.bench.codebook.motes import on_moons
from beliefwire.bench.codebook.world import TOPOLOGIES, Setting, make_world
from beliefwire.jobs.codebook.settings import AT_THE_END_S, Choices
from beliefwire.reference.codebook.dkl import Method
from beliefwire.virtual.emulator.session import Conditions


def test_the_four_topologies_have_80_links_and_their_own_degrees():
    degrees = {name: make_world(Setting(topology=name), 0).links.sum(axis=0) for name in TOPOLOGIES}
    assert all(len(each) == 40 and each.sum() == 160 for each in degrees.values())
    assert 0 == degrees["RG"].std() < degrees["WS"].std() < degrees["ER"].std() < degrees["BA"].std()


def test_nodes_that_cooperate_agree_and_do_better():
    uneven, brief = Setting(0.9), Method(most_steps=40)
    together = score(Case("d-KL", uneven, brief), 2)
    alone = score(Case("nc-KL", uneven, brief), 2)
    assert np.all(together["distortion"] < 0.95 * alone["distortion"])
    assert np.all(together["inconsistency"] < 0.5 * alone["inconsistency"])


def test_fixed_point_dkl_is_within_two_percent_of_floats(micropython):
    choices = Choices(size=10, learn_s=AT_THE_END_S, method="dkl", threshold=0.01)
    scores = on_moons(Setting(), choices, Conditions())
    assert scores["whole"] and scores["distortion"] == pytest.approx(scores["float"], rel=0.02)


@pytest.mark.parametrize("by_batch", [0, 0.001])
def test_verdicts_follow_the_figures(monkeypatch, by_batch):
    def made_up(_, tasks, __):
        for case, _ in tasks:
            distortion = np.full(2, 3 / case.size + by_batch * case.method.batch)
            yield {"distortion": distortion, "steps": np.ones(2), "inconsistency": distortion}

    monkeypatch.setattr(paper, "in_parallel", made_up)
    claims = paper.run(2).figures["claims"]
    assert claims["More codewords lower the distortion"] and not claims["d-KL beats LBG and SOM, at any size"]
    assert claims["The batch hardly affects the distortion"] == (not by_batch)
    assert claims["A larger batch raises the inconsistency"] == bool(by_batch)
