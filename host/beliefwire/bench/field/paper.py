"""Figure 10c of Ihler, Fisher and Willsky: the error at the leaves against the bits in a message."""

from itertools import product

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.bench.field.sweeps import open_sweeper, sweep
from beliefwire.formats.configuration.features import Feature, to_counts
from beliefwire.jobs.field.settings import field_settings
from beliefwire.jobs.field.tree import build_tree
from beliefwire.reference.field.exact import exact_marginals, grid_points
from beliefwire.reference.field.model import Branch, Scales, draw_field

UNLIMITED_BITS = 65_536
SAMPLES = 1000
POSITIONS_M = np.array(list(product(range(8), repeat=2)), float)
SCALES = Scales(*np.outer([0, 1, 1, 0.05, 0.3], [1, 1]))
FEATURES = [Feature(name=name, decimals=5) for name in "uv"]

_GRID_STEP = 0.08
_GRID_MARGIN = 2.5
_NEGLIGIBLE = 1e-9


def paper_tree() -> Branch:
    """The quadrants of an 8 by 8 grid, with small steps of 0.05, 0.1 and 0.2 from the leaves up."""

    def relabel(node: Branch) -> Branch:
        return Branch(2.0 ** node.height(), tuple(map(relabel, node.children)), node.mote)

    return relabel(build_tree(POSITIONS_M))


def trials(seeds: list[int], schemes: list[tuple[str, int]]) -> Floats:
    """For each seed and each (codec, bits): the mean KL(exact, estimate) over leaves, and the mean bits."""
    root = paper_tree()
    scores = np.empty((len(seeds), len(schemes), 2))
    with open_sweeper() as worker:
        for row, seed in zip(scores, seeds, strict=True):
            rng = np.random.default_rng(seed)
            readings = rng.normal(draw_field(root, SCALES, rng), SCALES.noise)
            axes = [
                np.arange(min(each) - _GRID_MARGIN, max(each) + _GRID_MARGIN, _GRID_STEP)
                for each in readings.T
            ]
            points = grid_points(axes)
            exact = {
                mote: (points[mass > _NEGLIGIBLE], mass[mass > _NEGLIGIBLE])
                for mote, mass in exact_marginals(root, SCALES, readings, axes).items()
            }
            for score, (method, bits) in zip(row, schemes, strict=True):
                tables = field_settings(root, POSITIONS_M, FEATURES, SCALES, bits, method)
                tables = [table | {"particles": SAMPLES} for table in tables]
                beliefs, sizes = sweep(worker, tables, FEATURES, to_counts(FEATURES, readings).tolist(), seed)
                divergences = [
                    mass @ (np.log(mass / _GRID_STEP**2) - beliefs[mote].logpdf(at))
                    for mote, (at, mass) in exact.items()
                ]
                score[:] = np.mean(divergences), np.mean(sizes)
    return scores
