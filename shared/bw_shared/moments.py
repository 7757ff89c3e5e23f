"""A mixture's moments on each axis."""

from bw_shared.fixed import divide_round

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.mixture import Component


def mean_and_variance(mixture: "list[Component]") -> "tuple[list[int], list[int]]":
    means, variances = [], []
    for axis, origin in enumerate(mixture[0].mean):
        total = linear = square = 0
        for part in mixture:
            offset = part.mean[axis] - origin
            total += part.weight
            linear += part.weight * offset
            for entry in part.factor[axis] + [offset]:
                square += part.weight * entry * entry
        means.append(origin + divide_round(linear, total))
        variances.append((square - linear * linear // total) // total)
    return means, variances
