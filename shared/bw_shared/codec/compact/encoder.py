"""Chooses the parts, precision and tail that a cloud and a bit budget deserve."""

from bw_shared.codec.compact.fields import MAX_PARTS, NEAREST, PRECISIONS, TAIL_LEVELS
from bw_shared.codec.compact.fit import fit_part
from bw_shared.codec.compact.gaussian import cholesky
from bw_shared.codec.compact.growth import grow
from bw_shared.codec.compact.sample import Share, moments
from bw_shared.codec.compact.sketch import draw_sketch, share_out
from bw_shared.codec.compact.writer import write, zoom_for
from bw_shared.compat import const
from bw_shared.fixed import bit_length, exp2, isqrt, log2
from bw_shared.kernels.shape import sum_squared_weights
from bw_shared.mixture import GRID_BITS, Component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.cloud import Cloud
    from bw_shared.codec.compact.fit import Fit
    from bw_shared.codec.compact.sketch import Cell
    from bw_shared.kernels import Kernels

_FIELDS = (0, 3, 7, 11, 16)  # of a part, by its number of axes; the first part has no weight
# What a field usually takes at a precision of 8, in Q8 bits.
_FIRST_FIELD_BITS = const(1180)
_LATER_FIELD_BITS = const(1100)
# The log2 of the least precision, in Q8, that another part may leave. Without widening, errors pile up.
_COARSEST = const(450)
_EXACT_COARSEST = const(600)


def encode(cloud: "Cloud", bits: int, kernels: "Kernels", widen: bool, is_faint: bool = False) -> bytes:
    """`is_faint` says that the cloud hardly differs from the message that it was drawn from.

    It then gets one part: rounding several would outweigh the change, and their places and weights would
    drift from hop to hop. And it keeps its bend however slight, which could otherwise never build up.
    """
    bits &= ~7
    stride = cloud.dimensions + 1
    support = (1 << 33) // sum_squared_weights(cloud.rows, cloud.count * stride, stride)  # Q4 particles
    root = weight, mean, covariance = moments(cloud)
    whole = Component(weight, mean, cholesky(covariance, cloud.shifts))
    axes = len(mean) if widen else min(len(mean), 2)  # the parts share any others, which keeps their moments
    forecasts = _forecast_precisions(bits, whole, axes, _COARSEST if widen else _EXACT_COARSEST)
    mode = NEAREST if widen else 1 + abs(sum(mean) + sum(covariance[-1]) + covariance[0][0])
    if is_faint:
        support <<= 8
    elif len(forecasts) > 1:
        variances = []
        for axis in range(axes):
            variances.append(covariance[axis][axis] + (1 << 2 * cloud.shifts[axis]))
        sketch = Share(cloud, max(axes, 2), cloud.count)
        draw_sketch(sketch, cloud, mean, variances)
        stages = grow(sketch, variances, support, bits, forecasts, kernels)
        while stages:
            fits = _fit_parts(cloud, sketch, stages.pop(), axes, support, widen)
            if len(fits) > 1 and (message := _write_within(bits, forecasts, fits, whole, support, mode)):
                return message
            if stages:
                draw_sketch(sketch, cloud, mean, variances)
    if message := _write_within(
        bits, forecasts, [fit_part(cloud, root, support, widen)], whole, support, mode
    ):
        return message
    for blur in range(GRID_BITS):  # a wider Gaussian takes fewer bits to place
        for row in covariance:
            row[-1] += 3 << 2 * blur
        message = write([fit_part(cloud, root, support, False)], whole, 0, 0, NEAREST)
        if 8 * len(message) <= bits:
            return message
    raise ValueError("too few bits for one component")


def _fit_parts(
    cloud: "Cloud", sketch: Share, cells: "list[Cell]", axes: int, support: int, widen: bool
) -> "list[Fit]":
    """Heaviest first. To spare the heap, each cell's share of the cloud overwrites the sketch."""
    shares = share_out(sketch, cells)[0]
    share = sketch
    share.dimensions = axes
    fits: list[Fit] = []
    for index in range(len(cells)):
        share.gather(cloud, shares, index)
        if share.count:
            part = moments(share)
            place = len(fits)
            while place and fits[place - 1][0] < part[0]:
                place -= 1
            fits.insert(place, fit_part(share, part, max(support * part[0] >> 15, 16), widen))
    return fits


def _forecast_precisions(bits: int, whole: Component, axes: int, coarsest: int) -> "list[int]":
    """The log2, in Q8, of the precision that one part would leave, then two, while there is room."""
    dimensions = len(whole.mean)
    volume = 1
    spare = min(bits, 1 << 14) - 8 - 30 * dimensions
    for axis in range(dimensions):
        volume *= whole.factor[axis][axis]
        if not axis & 1:
            zoom = zoom_for(whole.mean, whole, axis >> 1, 2)
            spare += 2 * zoom - 4 if zoom else -1  # it saves on two axes, and takes 4 bits or 1
    fields = _FIELDS[dimensions] - 1
    spare = (spare << 8) + (log2(volume) >> 6) - _FIRST_FIELD_BITS * (fields - dimensions)
    forecasts: list[int] = []
    while len(forecasts) < MAX_PARTS:
        precision = min((3 << 8) + spare // fields, 7 << 8)
        if forecasts and precision < coarsest:
            break
        forecasts.append(precision)
        fields += _FIELDS[axes]
        spare -= _LATER_FIELD_BITS * _FIELDS[axes]
    return forecasts


def _write_within(
    bits: int, forecasts: "list[int]", fits: "list[Fit]", whole: Component, support: int, mode: int
) -> "bytes | None":
    """The message at the finest useful precision that fits, or None if that is too coarse for these fits."""
    count = len(fits)
    heaviest = fits[0][0]
    if mode == NEAREST:
        finest = max(isqrt(6 * support * heaviest >> 19), 4)  # finer would send the sample's noise
        coarsest = 3
        # The tail takes 2^-(level + 1) of the weight: about 0.5%, plus 0.7 particles.
        tail_level = min(max(bit_length(566 * support // (2 * support + 4400)) - 2, 1), TAIL_LEVELS)
    else:
        finest = 64
        # At least 8 for the parts together, and 4 for the lightest.
        coarsest = isqrt(max(64 * heaviest >> 15, 16 * heaviest // fits[-1][0]))
        tail_level = 0
    if count == 1:
        coarsest = 0
    forecast = exp2((forecasts[count - 1] + 64 << 6) + (log2(heaviest * count) >> 1) - (15 << 13))
    affordable = min(finest, max(forecast, coarsest))
    fields = _FIELDS[len(whole.mean)] - 1 + _FIELDS[2] * (count - 1)
    for rung in range(len(PRECISIONS) - 1, -1, -1):
        precision = PRECISIONS[rung]
        if precision < coarsest:
            break
        if precision <= affordable or not rung:
            message = write(fits, whole, rung, tail_level, mode)
            excess = 8 * len(message) - bits
            if excess <= 0:
                return message
            affordable = precision * exp2((8 << 14) - ((excess - 7) << 14) // fields) >> 8
    return None
