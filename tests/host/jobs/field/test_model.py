"""The tree, the fitted scales and the float reference."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from beliefwire.formats.recording import Recording
from beliefwire.jobs.field.scales import fit_scales
from beliefwire.jobs.field.tree import MOST_LEVELS, build_tree
from beliefwire.reference.field.exact import exact_marginals
from beliefwire.reference.field.model import Branch, Scales, draw_field

RNG = np.random.default_rng(0)
GRID = np.array(list(product(range(8), repeat=2)), float)


def groups(positions_m):
    return {frozenset(node.motes()) for node in build_tree(positions_m).walk() if node.children}


def test_a_grid_gets_the_papers_quadrants():
    squares = [(GRID // side).tolist() for side in (2, 4, 8)]
    expected = {
        frozenset(mote for mote in range(64) if cells[mote] == cell) for cells in squares for cell in cells
    }
    assert groups(GRID) == expected


def test_groups_follow_the_gaps_between_motes_wherever_the_origin_is():
    huts = np.repeat([[0, 0], [48, 3], [52, 40]], [3, 4, 2], axis=0) + RNG.uniform(0, 4, (9, 2))
    assert {frozenset(each) for each in ([0, 1, 2], [3, 4, 5, 6], [7, 8])} <= groups(huts)
    assert groups(np.add(huts, [500_000, 6_000_000])) == groups(huts)


@pytest.mark.parametrize(
    "positions_m",
    [
        np.zeros((1, 3)),
        np.zeros((9, 3)),
        RNG.uniform(0, 99, (254, 3)),
        np.c_[1.1 ** np.arange(254), [0] * 254],
    ],
    ids=["one", "all in one place", "the most", "ever farther apart"],
)
def test_any_layout_gives_a_tree_that_frames_can_name(positions_m):
    root = build_tree(positions_m)
    assert sorted(root.motes()) == list(range(len(positions_m))) and 1 <= root.height() <= MOST_LEVELS
    assert all(len(node.children) <= 4 and node.length > 0 for node in root.walk())
    assert sum(bool(node.children) for node in root.walk()) <= 255


def test_scales_are_recovered_from_fields_drawn_with_them():
    root, given = build_tree(GRID), Scales(*np.array([[20], [1], [2], [0.2], [0.05]]))
    ratios = []
    for seed in range(9):
        rng = np.random.default_rng(seed)
        values = rng.normal(np.tile(draw_field(root, given, rng), (5, 1)), given.noise)
        times_s, motes = np.repeat(np.arange(5.0), 64), np.tile(np.arange(64), 5)
        recording = Recording(
            Path(), list(map(str, range(64))), GRID, times_s, motes, ["a"], values, None, None
        )
        fitted = fit_scales(recording, root, 4)
        ratios.append([getattr(fitted, key) / getattr(given, key) for key in ("noise", "smooth", "jump")])
    noise, smooth, jump = np.median(ratios, axis=0).ravel()
    assert [noise, smooth] == pytest.approx([1, 1], abs=0.2) and 0.5 < jump < 1.5


def test_exact_inference_agrees_with_summing_over_every_choice_of_jumps():
    """Given which links jump, the motes' states are jointly Gaussian."""
    leaves = [Branch(1.0, mote=mote) for mote in range(3)]
    root = Branch(1.0, (Branch(2.0, (leaves[0], leaves[1])), leaves[2]))
    scales, readings = Scales(*np.array([[0.5], [2], [1], [0.1], [0.3]])), np.array([0.2, np.nan, 1.7])
    links, seen = list(root.walk())[1:], [0, 2]
    weights, means, squares = [], [], []
    for jumps in product((0, 1), repeat=len(links)):
        covariance, weight = np.full((3, 3), 4.0), 1.0
        for link, jump in zip(links, jumps, strict=True):
            covariance[np.ix_(link.motes(), link.motes())] += 1 if jump else (0.1 * link.length) ** 2
            weight *= 0.1 if jump else 0.9
        precision = np.linalg.inv(covariance[np.ix_(seen, seen)] + 0.09 * np.eye(2))
        error, gain = readings[seen] - 0.5, covariance[:, seen] @ precision
        weights.append(weight * np.sqrt(np.linalg.det(precision)) * np.exp(-error @ precision @ error / 2))
        means.append(0.5 + gain @ error)
        squares.append(means[-1] ** 2 + (covariance - gain @ covariance[seen]).diagonal())
    axis = np.arange(-9, 10, 0.05)
    masses = exact_marginals(root, scales, readings[:, None], [axis])
    for power, expected in ((1, means), (2, squares)):
        found = [masses[mote] @ axis**power for mote in range(3)]
        assert found == pytest.approx(np.average(expected, 0, weights), abs=1e-4)
