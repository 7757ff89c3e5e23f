"""Which motes are within range of each other."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from beliefwire.virtual.emulator.medium import Reach, independent_loss

Links = NDArray[np.bool_]

_MARGIN = 1.5


def connecting_range_m(positions_m: NDArray[np.float64]) -> float:
    """Half as much again as the shortest range that leaves no mote cut off."""
    return _MARGIN * float(minimum_spanning_tree(cdist(positions_m, positions_m)).toarray().max())


def links_within(positions_m: NDArray[np.float64], range_m: float) -> Links:
    return np.asarray(cdist(positions_m, positions_m) <= range_m)


def reach_along(links: Links, loss: float, seed: int) -> Reach:
    """Row and column 0 are mote 1's."""
    linked, survives = links.tolist(), independent_loss(loss, seed)
    return lambda sender, receiver, time_us: (
        linked[sender - 1][receiver - 1] and survives(sender, receiver, time_us)
    )
