"""A weighted sample, which is a cloud or one cluster's share of it: its effective size and exact moments."""

from bw_shared.cloud import TOTAL_WEIGHT, Cloud
from bw_shared.compat import const
from bw_shared.fixed import zeros
from bw_shared.kernels.em import CLUSTER_VARIANCES, gather_rows
from bw_shared.kernels.shape import LOW_BITS, sum_pair, sum_squared_weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    Matrix = list[list[int]]
    Moments = tuple[int, list[int], Matrix]

ONE_PARTICLE = const(16)  # effective sample sizes, `ess`, are in Q4

sums = zeros("i", CLUSTER_VARIANCES)  # for kernels' results, and their groups of arguments


class Subcloud(Cloud):
    """Room for `count` rows in another cloud's coordinates, on its first `dimensions` axes."""

    def __init__(self, cloud: Cloud, dimensions: int, count: int) -> None:
        self.dimensions = dimensions
        self.rows = zeros("H", count * (dimensions + 1))
        self.origin = cloud.origin
        self.shifts = cloud.shifts
        self.count = count

    def gather(self, cloud: Cloud, taken: "array[int]", index: int) -> None:
        """Become the cloud's rows that cluster `index` has a share in, by the responsibilities `taken`."""
        stride = cloud.dimensions + 1
        count, axes = cloud.count, self.dimensions
        size = gather_rows(cloud.rows, self.rows, index * count, count * stride, stride, axes, taken)
        self.count = size // (axes + 1)


def effective_size(cloud: Cloud) -> int:
    """Kish's (Σ w)² / Σ w², with repeated particles counted as one."""
    stride = cloud.dimensions + 1
    half_sum = sum_squared_weights(cloud.rows, cloud.count * stride, stride)
    return ONE_PARTICLE * TOTAL_WEIGHT**2 // 2 // half_sum


def moments(cloud: Cloud) -> "Moments":
    """The weight, the mean and the covariance on the grid. The cloud must have a row."""
    stride = cloud.dimensions + 1
    shifts = cloud.shifts
    mean = cloud.origin[: stride - 1]
    covariance = []
    for y in range(stride - 1):
        covariance.append([0] * (y + 1))
        for x in range(y if stride > 2 else 1):  # a lone axis is paired with itself
            weight = sum_pair(cloud.rows, cloud.count * stride, stride, x + 1, y + 1, sums)
            for row, column, first, second in ((x, x, 0, 0), (y, x, 0, 1), (y, y, 1, 1)):
                place = 2 + 2 * (first + second)
                scatter = (sums[place] << LOW_BITS) + sums[place + 1] - sums[first] * sums[second] // weight
                covariance[row][column] = (scatter << shifts[row] + shifts[column]) // weight
                mean[row] = cloud.origin[row] + ((sums[second] << shifts[row]) + (weight >> 1)) // weight
    return weight, mean, covariance
