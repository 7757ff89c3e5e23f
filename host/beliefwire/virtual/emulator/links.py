"""Which motes hear each other, where that is not simply all within a given range."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

Links = NDArray[np.bool_]
Reach = Callable[[int, int, int], bool]
"""Whether a frame from the first mote can get through to the second at a time in µs."""

_MARGIN = 1.5


def connecting_range_m(positions_m: NDArray[np.float64]) -> float:
    """Half as much again as the shortest range that leaves no mote cut off."""
    return _MARGIN * float(minimum_spanning_tree(cdist(positions_m, positions_m)).toarray().max())


def reach_along(links: Links) -> Reach:
    """Row and column 0 are mote 1's."""
    linked = links.tolist()
    return lambda sender, receiver, _: linked[sender - 1][receiver - 1]
