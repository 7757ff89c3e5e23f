"""A message for a few distinct values. It allows for their being a mere sample, but adds little variance."""

from bw_shared.codec.compact.fields import NEAREST
from bw_shared.codec.compact.fit import fit_part
from bw_shared.codec.compact.gaussian import cholesky
from bw_shared.codec.compact.sample import moments
from bw_shared.codec.compact.writer import write
from bw_shared.compat import const
from bw_shared.kernels.shape import sum_squared_weights
from bw_shared.mixture import Component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.cloud import Cloud

_MOST_SUPPORT = const(320)  # effective particles in Q4, with repeats counted once
_CHANCE_LINE = const(1024)  # the square of a support whose correlations mean nothing
_FINEST_RUNG = const(9)
_COARSEST_RUNG = const(4)
_TAIL_LEVEL = const(3)  # it adds a third to the variance
_WIDENING_BITS = const(3)  # and this an eighth
_NO_BEND = const(16)  # as a support


def encode(cloud: "Cloud", bits: int) -> bytes:
    """One part with a heavy tail. Empty if the cloud is more than a handful, or the bits are too few."""
    stride = cloud.dimensions + 1
    support = (1 << 33) // sum_squared_weights(cloud.rows, cloud.count * stride, stride)
    if support > _MOST_SUPPORT:
        return b""
    root = weight, mean, covariance = moments(cloud)
    for row in covariance:
        row[-1] += row[-1] >> _WIDENING_BITS
        for column in range(len(row) - 1):
            row[column] -= row[column] * _CHANCE_LINE // max(support * support, _CHANCE_LINE)
    whole = Component(weight, mean, cholesky(covariance, cloud.shifts))
    fit = fit_part(cloud, root, _NO_BEND, False)
    for rung in range(_FINEST_RUNG, _COARSEST_RUNG - 1, -1):
        message = write([fit], whole, rung, _TAIL_LEVEL, NEAREST)
        if 8 * len(message) <= bits:
            return message
    return b""
