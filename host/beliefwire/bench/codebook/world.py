"""The paper's experiment: two noisy moons, shared unevenly among the nodes of a random network."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from beliefwire.api.mixture import Floats
from beliefwire.formats.recording import Recording
from beliefwire.reference.codebook.fit import distances
from beliefwire.virtual.emulator.links import Links

TOPOLOGIES = {"ER": "Erdős-Rényi", "BA": "Barabási-Albert", "WS": "Watts-Strogatz", "RG": "Regular ring"}

_TRAINING, _TESTING = 200, 500
_NOISE = 0.15


@dataclass(frozen=True)
class Setting:
    share: float = 0.7
    """Of a node's samples, from its own moon."""
    tail_dof: float = 3
    long_links: float = 0.1
    topology: str | None = None
    """One of TOPOLOGIES, with 40 nodes and 80 links. By default, ten nodes that link to their two nearest."""


@dataclass(frozen=True)
class World:
    training: Floats
    """By node and sample."""
    testing: Floats
    links: Links

    @property
    def pooled(self) -> Floats:
        """Interleaved, so that any stretch of it draws on all nodes."""
        return self.training.swapaxes(0, 1).reshape(-1, 2)

    def distortion(self, book: Floats) -> float:
        return float(distances(self.testing, book).mean())

    def recording(self) -> Recording:
        nodes, samples, _ = self.training.shape
        times_s, indices = np.divmod(np.arange(nodes * samples), nodes)
        names = [f"m{node + 1}" for node in range(nodes)]
        return Recording(
            Path("moons"), names, None, 1.0 * times_s, indices, ["x", "y"], self.pooled, None, None
        )


def make_world(setting: Setting, seed: int) -> World:
    rng, nodes = np.random.default_rng([seed, 0]), 40 if setting.topology else 10
    shares = [setting.share, 1 - setting.share] * (nodes // 2)
    training, testing = (
        np.array([_moons(count, share, setting.tail_dof, rng) for share in shares])
        for count in (_TRAINING, _TESTING)
    )
    rng = np.random.default_rng([seed, 1])
    while True:
        links = np.zeros((nodes, nodes), dtype=bool)
        _wire(links, setting, rng)
        links = (links | links.T) & ~np.eye(nodes, dtype=bool)
        if connected_components(links)[0] == 1 and (not setting.topology or links.sum() == 4 * nodes):
            order = rng.permutation(nodes)
            return World(training, testing.reshape(-1, 2), links[order][:, order])


def _moons(count: int, share: float, tail_dof: float, rng: np.random.Generator) -> Floats:
    signs = rng.permutation(np.where(np.arange(count) < round(share * count), 1, -1))
    arc = np.exp(1j * rng.uniform(0, np.pi, count)) - (0.5 + 0.25j)
    return np.asarray(
        np.c_[arc.real, arc.imag] * signs[:, None] + _NOISE * rng.standard_t(tail_dof, (count, 2))
    )


def _wire(links: Links, setting: Setting, rng: np.random.Generator) -> None:
    nodes = len(links)
    rows, columns = np.triu_indices(nodes, 1)
    if setting.topology is None:
        places = rng.random((nodes, 2))
        np.put_along_axis(links, cdist(places, places).argsort(axis=1)[:, 1:3], True, axis=1)
        links[rows, columns] |= rng.random(len(rows)) < setting.long_links
    elif setting.topology == "ER":
        chosen = rng.choice(len(rows), 2 * nodes, replace=False)
        links[rows[chosen], columns[chosen]] = True
    elif setting.topology == "BA":  # from five that all meet, which makes the total 80
        links[np.triu_indices(5, 1)] = True
        for node in range(5, nodes):
            degrees = links.sum(axis=0) + links.sum(axis=1)
            links[node, rng.choice(nodes, 2, replace=False, p=degrees / degrees.sum())] = True
    else:
        sources = np.tile(np.arange(nodes), 2)
        targets = (sources + np.repeat([1, 2], nodes)) % nodes
        rewired = (rng.random(len(sources)) < setting.long_links) & (setting.topology == "WS")
        links[sources, np.where(rewired, rng.integers(nodes, size=len(sources)), targets)] = True
