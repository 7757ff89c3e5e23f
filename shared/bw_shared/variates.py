"""Evenly spread random variates. A belief is redrawn at every hop, so plain sampling noise would pile up."""

from bw_shared.fixed import LOG2_E, divide_round, exp2, isqrt, shift_round, zeros
from bw_shared.kernels.sampling import VARIATE_BIAS, add_column, dot_columns, fill_column

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from bw_shared.rng import Rng

# Strides round the table of quantiles, found by a search for low correlation between columns.
STATE_STRIDES = (52615, 56093, 35419, 41393)
NOISE_STRIDES = (9937, 23637, 34991, 51271)


def _normal_quantiles() -> "array[int]":
    """256 equally likely values of a standard normal variable, by integrating its density."""

    def density(step: int) -> int:  # at (step + 1/2) / 128
        return exp2((20 << 14) - shift_round((2 * step + 1) ** 2 * LOG2_E, 17))

    total = sum(map(density, range(640)))
    quantiles = zeros("H", 256)
    passed = step = 0
    for quantile in range(128):
        wanted = total * (2 * quantile + 1) >> 8
        while passed + density(step) < wanted:
            passed += density(step)
            step += 1
        z = 4 * step + divide_round(4 * (wanted - passed), density(step))
        quantiles[127 - quantile] = VARIATE_BIAS - z
        quantiles[128 + quantile] = VARIATE_BIAS + z
    return quantiles


_NORMAL_QUANTILES = _normal_quantiles()


class Variates:
    """Up to four columns of `column_size` variates."""

    def __init__(self, column_size: int) -> None:
        self.column_size = column_size
        self.values = zeros("H", 4 * column_size)

    def fill(self, column: int, count: int, quantiles: "array[int]", phase: int, stride: int) -> None:
        fill_column(self.values, column * self.column_size, count, quantiles, phase, stride)

    def fill_normal(self, count: int, strides: "tuple[int, ...]", rng: "Rng") -> None:
        """A column for each stride. Given enough rows, their second moments are exactly the identity."""
        values = self.values
        phases = rng.bits(30)
        for column, stride in enumerate(strides):
            self.fill(column, count, _NORMAL_QUANTILES, (phases >> (7 * column) << 7) & 0xFFFF, stride)
            if count <= len(strides):
                continue
            first = column * self.column_size
            for other in range(0, first, self.column_size):
                add_column(
                    values,
                    first,
                    other,
                    count,
                    -divide_round(dot_columns(values, first, other, count), count),
                )
            deviation = isqrt((dot_columns(values, first, first, count) // count) << 12)
            add_column(values, first, first, count, divide_round(1 << 24, max(deviation, 256)) - (1 << 12))
