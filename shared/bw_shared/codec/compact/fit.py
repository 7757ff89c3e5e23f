"""One part, fitted to its share of the particles. Its `support` counts the effective ones, in Q4."""

from bw_shared.codec.compact.arc import outline_of, unit_vector
from bw_shared.codec.compact.gaussian import cholesky
from bw_shared.codec.compact.sample import sums
from bw_shared.compat import const
from bw_shared.fixed import bit_length, isqrt
from bw_shared.kernels.scalar import small_sqrt
from bw_shared.kernels.shape import sum_bend
from bw_shared.mixture import Component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bw_shared.cloud import Cloud
    from bw_shared.codec.compact.arc import Arc
    from bw_shared.codec.compact.sample import Moments

    # A weight, an arc unless there is one axis, and a Gaussian unless there are two.
    Fit = tuple[int, Any, Any]

# Each is a number of particles, in Q4.
_WIDENING = const(44)  # variances grow by this over the support
_BEND_DOUBT = const(8)  # a bend must explain more than this many particles' worth of the variance
_EXACT_BEND_DOUBT = const(128)  # more without widening, where a chance bend would last for many hops
_BEND_PRIOR = const(64)  # as if this many more lay straight
_PROFILE_PRIOR = const(640)  # as if this many more lay along it as a Gaussian does


def fit_part(share: "Cloud", moments: "Moments", support: int, widen: bool) -> "Fit":
    weight, mean, covariance = moments
    if widen:
        covariance = list(map(list, covariance))
        for row in covariance:
            for column in range(len(row)):
                row[column] += row[column] * _WIDENING // support
    arc = gaussian = None
    if len(mean) > 1:
        arc = _straight_arc(share, mean, covariance, support, widen)
        if len(mean) > 2:  # later axes must be regressed on the arc, which may have been thickened
            (first,), (cross, second) = outline_of(arc, weight).factor
            covariance[:2] = [[first * first], [first * cross, cross * cross + second * second]]
        arc = _bend(arc, share, weight, support, widen)
    if len(mean) != 2:
        gaussian = Component(weight, mean, cholesky(covariance, share.shifts))
    return weight, arc, gaussian


def _straight_arc(
    share: "Cloud", mean: "list[int]", covariance: "list[list[int]]", support: int, widen: bool
) -> "Arc":
    """Along the principal axis, its larger entry positive. No thinner than a step of the coordinates."""
    (xx,), (xy, yy) = covariance[:2]
    cos, sin, narrow = 1 << 28, 0, min(xx, yy)
    if xy:
        gap = abs(xx - yy)
        shift = max(bit_length(gap | 2 * abs(xy)) - 29, 0)
        major = gap + (isqrt((gap >> shift) ** 2 + (2 * xy >> shift) ** 2) << shift)
        cos, sin = unit_vector(major, 2 * xy)
        cos = max(cos, abs(sin))
        narrow -= 2 * xy * xy // major
    if yy > xx:
        cos, sin = sin, cos
    long = xx + yy - narrow
    if widen and xx and yy:  # a handful of particles lies near a line by chance, but not along an axis
        narrow += (long - narrow) // (((support + 16) ** 2 >> 8) ** 2 // 16 + 1)
    x_shift, y_shift = share.shifts[:2]
    step = (abs(sin) << x_shift) + (abs(cos) << y_shift) >> 28
    width = max(isqrt(4 * max(narrow, 1)) + 1 >> 1, step)
    step = (abs(cos) << x_shift) + (abs(sin) << y_shift) >> 28
    return mean[:2], cos, sin, max(isqrt(4 * max(long, 1)) + 1 >> 1, step, width), width, 0, 0


def _bend(arc: "Arc", share: "Cloud", weight: int, support: int, widen: bool) -> "Arc":
    """Give the parabola as much of the variance across the arc as u² explains beyond chance."""
    mean, cos, sin, length, width, _, _ = arc
    x_shift, y_shift = share.shifts[:2]
    x_mean, y_mean = mean[0] - share.origin[0], mean[1] - share.origin[1]
    stride = share.dimensions + 1
    arguments: list[Any] = [share.rows, share.count * stride, stride, sums]
    for x, y, deviation in ((cos, sin, length), (-sin, cos, width)):  # two factors of 13 bits for each way
        x = (x << x_shift + 2) // deviation
        y = (y << y_shift + 2) // deviation
        excess = max(bit_length(abs(x) | abs(y)) - 13, 0)
        x >>= excess
        y >>= excess
        offset = (x * x_mean >> x_shift) + (y * y_mean >> y_shift) - (1 << 23 - excess)
        arguments += (x, y, offset, 24 - excess)
    cross = (sum_bend(*arguments) << 4) // weight  # Q10
    square = max((sums[0] << 2) // weight, 45)  # Q6: the kurtosis less 1
    explained = min(cross * cross // square >> 2, 4096)  # Q12
    doubt = (4096 - explained) * (_BEND_DOUBT if widen else _EXACT_BEND_DOUBT) // support
    if explained <= doubt:
        return arc
    if widen:
        explained = (explained - doubt) ** 2 // explained * support // (support + _BEND_PRIOR)
        square = (square * support + 128 * _PROFILE_PRIOR) // (support + _PROFILE_PRIOR)
    profile = 0 if square > 90 else 1 if square > 68 else 2
    explained = explained * (3860, 4036, 4050)[profile] >> 12  # what straight pieces can follow of a parabola
    bend = (width * small_sqrt(explained << 16) + 0x2000) >> 14
    thickness = (width * small_sqrt((4096 - explained) << 16) + 0x2000) >> 14 or 1
    return mean, cos, sin, length, thickness, bend if cross > 0 else -bend, profile
