"""A message for a few distinct values. It allows for their being a mere sample, but adds little variance."""

from bw_shared.codec.compact.fields import NEAREST
from bw_shared.codec.compact.fit import fit_part
from bw_shared.codec.compact.gaussian import cholesky
from bw_shared.codec.compact.sample import ONE_PARTICLE, effective_size, moments
from bw_shared.codec.compact.writer import write
from bw_shared.compat import const
from bw_shared.mixture import Component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.cloud import Cloud

_MOST_ESS = const(20 * 16)  # in Q4
_COLLINEAR_ESS = const(2 * 16)  # so few lie on a line, and their correlations mean nothing
_FINEST_INDEX = const(9)  # in PRECISIONS
_COARSEST_INDEX = const(4)
_TAIL_LEVEL = const(3)  # it adds a third to the variance
_WIDENING_BITS = const(3)  # and this an eighth


def encode(cloud: "Cloud", bits: int) -> bytes:
    """One part with a heavy tail. Empty if the cloud is more than a handful, or the bits are too few."""
    ess = effective_size(cloud)
    if ess > _MOST_ESS:
        return b""
    exact = weight, mean, covariance = moments(cloud)
    for row in covariance:
        row[-1] += row[-1] >> _WIDENING_BITS
        for column in range(len(row) - 1):
            row[column] -= row[column] * _COLLINEAR_ESS**2 // max(ess, _COLLINEAR_ESS) ** 2
    overall = Component(weight, mean, cholesky(covariance, cloud.shifts))
    fit = fit_part(cloud, exact, ONE_PARTICLE, False)  # which is too few for a bend
    for precision_index in range(_FINEST_INDEX, _COARSEST_INDEX - 1, -1):
        message = write([fit], overall, precision_index, _TAIL_LEVEL, NEAREST)
        if 8 * len(message) <= bits:
            return message
    return b""
