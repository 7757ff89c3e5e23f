"""Groups motes into a quad-tree by their positions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import pdist

from beliefwire.api.mixture import Floats
from beliefwire.reference.field.model import Branch

MOST_LEVELS = 5

_CHILDREN = 4
_WORTH_SPLITTING = 0.5  # a group this loose, against its parent, gives way to its halves
_LEAST_SHRINKAGE = 0.3  # of a usual leaf's: even motes side by side differ a little

_Indices = NDArray[np.intp]


def build_tree(positions_m: Floats) -> Branch:
    """A step's variance grows with how much smaller a group is than its parent; a usual leaf's length is 1.

    The child nearest to a group's middle comes first, since it will host the group.
    """
    positions_m = positions_m - positions_m.min(axis=0)
    shape = _group(positions_m, np.lexsort(positions_m.T), MOST_LEVELS, 0.0)
    if not shape.children:
        return Branch(1.0, (Branch(1.0, mote=0),))
    usual_m = float(np.median([each.length for each in shape.walk() if not each.children])) or 1.0

    def scaled(node: Branch) -> Branch:
        length = np.sqrt((node.length / usual_m + _LEAST_SHRINKAGE) / (1 + _LEAST_SHRINKAGE))
        return Branch(round(min(float(length), 10.0), 2), tuple(map(scaled, node.children)), node.mote)

    return scaled(shape)


def _group(positions_m: Floats, motes: _Indices, levels: int, parent_radius_m: float) -> Branch:
    """Its lengths are still shrinkages in metres."""
    if len(motes) == 1:
        return Branch(parent_radius_m, mote=int(motes[0]))
    points = positions_m[motes]
    groups = _clusters(points)
    if max(map(len, groups)) > _CHILDREN ** (levels - 1):
        groups = [
            quarter for half in _halves(points, np.arange(len(motes))) for quarter in _halves(points, half)
        ]
    groups.sort(key=lambda group: np.linalg.norm(points[group].mean(axis=0) - points.mean(axis=0)).round(6))
    radius_m = float(np.sqrt(points.var(axis=0).sum()))
    children = tuple(_group(positions_m, motes[group], levels - 1, radius_m) for group in groups)
    return Branch(max(parent_radius_m - radius_m, 0.0), children)


def _clusters(points: Floats) -> list[_Indices]:
    """The top of Ward's hierarchy, which follows gaps where fixed quadrants would part neighbours."""
    top = to_tree(linkage(pdist(points), "ward"))
    groups: list[Any] = [top.left, top.right]
    while len(groups) < _CHILDREN:
        loosest = int(np.argmax([group.dist for group in groups]))
        if groups[loosest].dist <= _WORTH_SPLITTING * top.dist:
            break
        groups[loosest : loosest + 1] = groups[loosest].left, groups[loosest].right
    return [np.sort(group.pre_order()) for group in groups]


def _halves(points: Floats, members: _Indices) -> list[_Indices]:
    along = points[members, np.ptp(points[members], axis=0).argmax()]
    return [half for half in np.array_split(members[np.argsort(along, kind="stable")], 2) if len(half)]
