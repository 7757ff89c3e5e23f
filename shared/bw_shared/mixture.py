"""A Gaussian mixture on the grid: what a message decodes to.

The box that both ends agree on is divided into 2^28 grid units along each axis.
"""

from bw_shared.compat import const

GRID_BITS = const(28)
GRID_MAX = const((1 << 28) - 1)
MAX_DIMENSIONS = const(4)


class Component:
    """One Gaussian.

    `weight` is positive and counts relative to the other components'; together they are at most 2^16.
    `mean` lies within one box length of the box. `factor` holds the rows of the covariance's Cholesky factor,
    row i having i + 1 entries: none exceeds 2^28 in size, and the diagonal is positive.
    """

    def __init__(self, weight: int, mean: "list[int]", factor: "list[list[int]]") -> None:
        self.weight = weight
        self.mean = mean
        self.factor = factor


def diagonal_component(weight: int, mean: "list[int]", deviations: "list[int]") -> Component:
    factor = []
    for axis in range(len(mean)):
        factor.append([0] * axis + [deviations[axis]])
    return Component(weight, mean, factor)


def total_weight(mixture: "list[Component]") -> int:
    total = 0
    for part in mixture:
        total += part.weight
    return total
