"""Hands a belief along the experiment's leaders, once for each method and budget."""

from functools import partial

import numpy as np

import beliefwire
from beliefwire.api.grid import grid_particles
from beliefwire.api.mixture import Floats
from beliefwire.bench.context import has_peer, in_parallel
from beliefwire.bench.guests import guest_path
from beliefwire.bench.handoff import peers, world
from beliefwire.runtimes import Worker, open_runtime

Row = tuple[str, int]
"""A method and its budget in bits."""

_PEERS = {
    "all particles": peers.all_particles,
    "subsampling": peers.subsample,
    "one Gaussian": peers.one_gaussian,
    "scikit-learn EM": peers.scikit_learn_em,
    "diagonal EM": peers.paper_em,
    "Runnalls": peers.runnalls,
}
_BATCH = 10


def score(scenario: str, rows: list[Row], trials: int) -> dict[Row, Floats]:
    """For each row that can be run, an array [trial, hop] of (KL, bits used)."""
    rows = [row for row in rows if has_peer("sklearn") or not row[0].endswith("EM")]
    tasks = [
        (scenario, rows, range(first, min(first + _BATCH, trials))) for first in range(0, trials, _BATCH)
    ]
    scores = np.concatenate(in_parallel(_score_batch, tasks, f"Handoff ({scenario})"))
    return {row: scores[:, index] for index, row in enumerate(rows)}


def _score_batch(scenario: str, rows: list[Row], seeds: range) -> Floats:
    scores = np.empty((len(seeds), len(rows), world.HOPS, 2))
    with open_runtime().start(guest_path("codec")) as worker:
        for trial, seed in enumerate(seeds):
            hops = world.walk(scenario, seed)
            for index, (method, bits) in enumerate(rows):
                code = _PEERS.get(method) or partial(_ours, worker, method)
                rng, mixture = np.random.default_rng([seed, 1]), world.prior(scenario)
                for step, hop in enumerate(hops):
                    mixture, used_bits = code(hop.particles(mixture, rng), bits, rng)
                    scores[trial, index, step] = hop.divergence(mixture), used_bits
    return scores


def _ours(
    worker: Worker, method: str, particles: Floats, bits: int, _rng: np.random.Generator
) -> peers.Coded:
    points, weights = grid_particles(particles, world.BOUNDS)
    message = bytes.fromhex(worker.call("encode", points.ravel().tolist(), weights.tolist(), bits, method))
    return beliefwire.decode(message, bounds=world.BOUNDS), 8 * len(message)
