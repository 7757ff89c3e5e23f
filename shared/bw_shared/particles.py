"""Particles drawn from a mixture, then jostled by noise."""

from array import array

from bw_shared.fixed import bit_length, exp2, log2, shift_round, zeros
from bw_shared.kernels.sampling import COEFFICIENT_BIAS, fill, scatter_axis
from bw_shared.mixture import GRID_MAX, total_weight
from bw_shared.variates import NOISE_STRIDES, STATE_STRIDES, Variates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.mixture import Component
    from bw_shared.rng import Rng

# Turns costs into weights.
EXP_TABLE = array("H", [exp2((15 << 14) - 64 * index - 32) for index in range(256)])


class Particles:
    """`points` holds `count` particles, a multiple of 4, on the grid. `costs` are their prior weights.

    Particles come in pairs that mirror each other about their component's mean and share their noise, and
    the next pair takes the opposite noise. So neither the draw nor the noise moves the mean, and the two are
    uncorrelated.
    """

    def __init__(self, count: int, dimensions: int) -> None:
        self.count = count
        self.dimensions = dimensions
        self.points = zeros("i", count * dimensions)
        self.costs = zeros("i", count)
        self.variates = Variates(count // 2)
        self._coefficients = zeros("i", 4)

    def draw(self, mixture: "list[Component]", rng: "Rng") -> None:
        """Light components get more than their share of particles, at a lower weight. Factors may be full."""
        pairs = self.count // 2
        total = total_weight(mixture)
        whole = 4 * total * len(mixture)
        passed = rng.below(whole)
        first = 0
        for component in mixture:
            share = pairs * (3 * component.weight * len(mixture) + total)
            passed += share
            last = passed // whole
            if last == first:
                continue
            # A component that only sometimes gets a pair stands in for the times that it does not.
            stands_for = log2(last - first) if share >= whole else log2(share) - log2(whole)
            fill(self.costs, 2 * first, 2 * last, ((32 << 14) + stands_for - log2(component.weight)) >> 2)
            self.variates.fill_normal(last - first, STATE_STRIDES[: self.dimensions], rng)
            for axis, row in enumerate(component.factor):
                self._scatter(
                    2 * first, 2 * last, axis, min(max(component.mean[axis], 0), GRID_MAX), row, 1, 1
                )
            first = last

    def add_normal_noise(self, factor: "list[list[int]]", rng: "Rng") -> None:
        self.variates.fill_normal(self.count // 4, NOISE_STRIDES[: self.dimensions], rng)
        for axis, row in enumerate(factor):
            self._scatter(0, self.count, axis, -1, row, 2, 2)

    def add_variates(self, factor: "list[list[int]]") -> None:
        """Add `factor` times a row of `variates` to each four particles, with no turn of sign."""
        for axis, row in enumerate(factor):
            self._scatter(0, self.count, axis, -1, row, 4, 0)

    def _scatter(
        self, first: int, last: int, axis: int, centre: int, row: "list[int]", plus: int, minus: int
    ) -> None:
        shift = max(bit_length(max(max(row), -min(row))) - 15, 0)
        for term, coefficient in enumerate(row):
            self._coefficients[term] = shift_round(coefficient, shift) + COEFFICIENT_BIAS
        size = self.dimensions
        variates = self.variates
        scatter_axis(
            self.points, first * size + axis, last * size, size, centre, variates.values,
            variates.column_size, self._coefficients, len(row), shift, plus, minus,
        )  # fmt: skip
