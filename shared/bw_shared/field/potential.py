"""The link between a node and its parent: usually a small step, and one time in ten a jump."""

from array import array

from bw_shared.codec.compact.gaussian import cholesky
from bw_shared.compat import const
from bw_shared.fixed import bit_length, log2, shift_round
from bw_shared.kernels.density import ENTRY_BIAS, ENTRY_BITS, MEAN_BIAS
from bw_shared.mixture import Component, total_weight

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Potential = list[tuple[int, list[int]]]  # for each part, its weight and its variance on each axis

JUMP_BITS = const(21)  # a jump's deviation on the grid, so that the box reaches 64 of them each way


def two_parts(deviations: "list[int]") -> "Potential":
    return [(9, [each * each for each in deviations]), (1, [1 << 2 * JUMP_BITS] * len(deviations))]


def no_link(dimensions: int) -> "Potential":
    return [(10, [0] * dimensions)]


def convolve(
    mixture: "list[Component]", potential: "Potential", joint: bool = False
) -> "Iterator[Component]":
    """The mixture as it looks across the link, with weights that total about 2^16.

    If `joint`, each factor has as many rows again, which give the near end in terms of the far one.
    """
    total = total_weight(mixture)
    for part in mixture:
        own: list[list[int]] = []
        for row in part.factor:
            own.append([])
            for other in part.factor[: len(row)]:
                own[-1].append(_dot(row, other))
        size = len(own)
        for share, variances in potential:
            rows = list(map(list, own))
            for axis in range(size):
                rows[axis][axis] += variances[axis]
                if joint:
                    rows.append(
                        [own[max(axis, other)][min(axis, other)] for other in range(size)] + own[axis]
                    )
            weight = max(part.weight * share * 6500 // total, 1)
            yield Component(weight, part.mean, cholesky(rows, [0] * len(rows)))


class Across:
    """Stands in for the list of what `convolve` yields, which would take twice the mixture's heap again."""

    def __init__(self, mixture: "list[Component]", potential: "Potential") -> None:
        self._mixture = mixture
        self._potential = potential
        self.clear = mixture.clear

    def __len__(self) -> int:
        return len(self._mixture) * len(self._potential)

    def __iter__(self) -> "Iterator[Component]":
        return convolve(self._mixture, self._potential)


def pack(part: Component) -> "array[int]":
    """As the kernels take it."""
    packed, size = array("i", [(17 << 12) - (log2(part.weight) >> 2)]), len(part.mean)
    for axis, row in enumerate(part.factor):
        shift = max(bit_length(max(max(row), -min(row))) - ENTRY_BITS, 0)
        packed.append(part.mean[axis % size] + MEAN_BIAS)
        packed.append(shift)
        for entry in row:
            packed.append(shift_round(entry, shift) + ENTRY_BIAS)
        if axis < size:
            packed[-1] = max(packed[-1], ENTRY_BIAS + 1)
            packed[0] += (log2(packed[-1] - ENTRY_BIAS) >> 2) + (shift << 12)
    return packed


def _dot(row: "list[int]", shorter: "list[int]") -> int:
    total = 0
    for column in range(len(shorter)):
        total += row[column] * shorter[column]
    return total
