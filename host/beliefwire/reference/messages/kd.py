"""Decodes `kd` messages as docs/messages.md describes them. The tree is exact; components are floats."""

from collections import deque
from dataclasses import dataclass
from math import isqrt

import numpy as np

from beliefwire.reference.messages.components import GRID_BITS, GRID_UNITS, Components
from beliefwire.reference.messages.stream import Stream, Table, require

_ACTION = Table(0, [31, 28, 4])
_SHARE = Table(-16, [*[1] * 8, 2, 2, 3, 4, 6, 8, 12, 24, 96, 24, 12, 8, 6, 4, 3, 2, 2, *[1] * 8])
_DETAIL = Table(0, [100, 14, 7, 3, 2, 1])
_NORMAL = Table(-7, [1, 3, 9, 28, 67, 124, 179, 202, 179, 124, 67, 28, 9, 3, 1])
_HALF_NORMAL = Table(0, [392, 307, 188, 90, 34, 10, 2])

_COMPONENT, _SPLIT, _PAIR = range(3)
_ROOT_WEIGHT = 65536
_MOST_NODES = 8191


@dataclass
class _Node:
    weight: int
    means: list[int]
    variances: list[int]


def read_kd(stream: Stream, dimensions: int) -> Components:
    tree = _Tree(stream, dimensions)
    return tree.to_components(tree.read_leaves())


def _round(numerator: int, denominator: int) -> int:
    return (numerator + denominator // 2) // denominator


def _width(deviation: int, step: int) -> int:
    return max((deviation + step) // (2 * step), 1)


class _Tree:
    def __init__(self, stream: Stream, dimensions: int) -> None:
        """Reads the header."""
        self._stream = stream
        self._fixed = stream.uniform(2)
        self._precision = 1 + stream.uniform(GRID_BITS if self._fixed else 16)
        exponents, self._means, self._deviations = [], [], []
        for _ in range(dimensions):
            exponent = GRID_BITS - self._precision if self._fixed else stream.uniform(GRID_BITS)
            exponents.append(exponent)
            self._means.append(stream.uniform((GRID_UNITS >> exponent) + 1) << exponent)
            self._deviations.append(stream.uniform((1 << self._precision) + 1) << exponent)
        self._kernel = self._read_kernel()
        self._shear = self._read_shear(exponents)

    def read_leaves(self) -> list[_Node]:
        queue = deque([_Node(_ROOT_WEIGHT, self._means, [each * each for each in self._deviations])])
        leaves, queued = [], 1
        while queue:
            require(queued <= _MOST_NODES, "the tree is too large")
            node = queue.popleft()
            live = [axis for axis, variance in enumerate(node.variances) if variance]
            action = self._stream.table(_ACTION) if live and node.weight > 1 else _COMPONENT
            if action == _COMPONENT:
                leaves.append(node)
                continue
            require(action in (_SPLIT, _PAIR), "an action is unknown")
            left, right = (
                _Node(weight, list(node.means), [0] * len(node.means))
                for weight in self._read_weights(node.weight)
            )
            (self._read_split if action == _SPLIT else self._read_pair)(node, live, left, right)
            queue += left, right
            queued += 2
        return leaves

    def to_components(self, leaves: list[_Node]) -> Components:
        most = GRID_UNITS - 1
        means = np.array([leaf.means for leaf in leaves], float)
        variances = np.array([leaf.variances for leaf in leaves], float) + np.array(self._kernel, float)
        deviations = np.sqrt(variances).clip(1, most)
        slopes = np.array(self._shear, float) / np.maximum(self._deviations, 1)
        return Components(
            np.array([leaf.weight for leaf in leaves]) / _ROOT_WEIGHT,
            (means + (means - self._means) @ slopes.T).clip(-most, 2 * most),
            ((slopes + np.eye(len(slopes))) * deviations[:, None]).clip(-most, most),
        )

    def _read_kernel(self) -> list[int]:
        kernel = [0] * len(self._deviations)
        if self._stream.uniform(2):
            halvings, odd = divmod(self._stream.uniform(64), 2)
            kernel = [each * each * (5 if odd else 7) // (7 << halvings) for each in self._deviations]
        least = ((GRID_UNITS >> self._precision) // 2) ** 2 if self._fixed else 0
        return [max(variance, least) for variance in kernel]

    def _read_shear(self, exponents: list[int]) -> list[list[int]]:
        shear = [[0] * len(exponents) for _ in exponents]
        if len(exponents) > 1 and self._stream.uniform(2):
            for row in range(1, len(exponents)):
                size = self._stream.gamma()
                require(size <= 29, "the shear is too large")
                reach = 1 << self._precision + size - 1
                for column in range(row):
                    if self._deviations[column]:
                        shear[row][column] = self._stream.uniform(2 * reach) - reach << exponents[row]
        return shear

    def _read_weights(self, weight: int) -> tuple[int, int]:
        share = self._stream.table(_SHARE)
        require(abs(share) <= 32, "a share is out of its range")
        if share == -32:
            right = 1 + self._stream.uniform(weight - 1)
        else:
            right = min(max(_round(weight * (share + 32), 64), 1), weight - 1)
        return weight - right, right

    def _read_split(self, node: _Node, live: list[int], left: _Node, right: _Node) -> None:
        table = self._stream.table
        split_axis = live[self._stream.uniform(len(live))]
        for axis in live:
            variance = node.variances[axis]
            detail = table(_DETAIL)
            require(0 <= detail <= GRID_BITS, "a detail is out of its range")
            step = self._step(variance + self._kernel[axis], detail)
            width = _width(isqrt(variance), step)
            steps = table(_HALF_NORMAL, width) + width // 2 if axis == split_axis else table(_NORMAL, width)
            ahead = step * steps
            behind = _round(ahead * right.weight, left.weight)
            right.means[axis] += ahead
            left.means[axis] -= behind
            rest = max(variance - ahead * behind, 0)
            typical = isqrt(rest)
            right_variance = max(typical + step * table(_NORMAL, _width(typical // 4, step)), 0) ** 2
            left_variance = max(rest + _round((rest - right_variance) * right.weight, left.weight), 0)
            if detail:
                left.means[axis] += step * table(_NORMAL, 1 << detail - 1)
                left_variance = max(isqrt(left_variance) + step * table(_NORMAL, 1 << detail), 0) ** 2
            require(max(left_variance, right_variance) < 2**64, "a variance is too large")
            left.variances[axis], right.variances[axis] = left_variance, right_variance

    def _step(self, variance: int, detail: int) -> int:
        if self._fixed:
            return GRID_UNITS >> self._precision
        return max(isqrt(variance) >> max(self._precision - 3, 3) + max(detail - 1, 0), 1)

    def _read_pair(self, node: _Node, live: list[int], left: _Node, right: _Node) -> None:
        for axis in live:
            sign = -1 if axis != live[0] and self._stream.uniform(2) else 1
            ahead = sign * isqrt(node.variances[axis] * left.weight // right.weight)
            right.means[axis] += ahead
            left.means[axis] -= _round(ahead * right.weight, left.weight)
