"""Reads the integers of a `compact` message, as docs/messages-compact.md describes them."""

from dataclasses import dataclass
from math import isqrt

from beliefwire.reference.messages.components import GRID_UNITS
from beliefwire.reference.messages.stream import Stream, Table, require

_FIRST_PRECISIONS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80)
_MOST_PARTS = 24
_TAIL_LEVELS = 7
_ZOOMS = 8
_PROFILE_COUNT = 3
_OCTAVES = 28
_MOST_POSITION = 2**31 - 1
_LIKE = Table(-5, [2, 4, 10, 36, 120, 180, 120, 36, 10, 4, 2])
_ASPECT = Table(0, [50, 110, 110, 60, 30, 16, 10, 6, 4, 3, 2])


@dataclass(frozen=True)
class Arc:
    thickness: int
    length: int
    heading: tuple[int, int]
    bend: int
    profile: int
    mean: list[int]


@dataclass(frozen=True)
class LaterAxis:
    deviation: int
    regressions: list[int]
    mean: int


@dataclass(frozen=True)
class Fields:
    """`arcs` is empty in one dimension. `later` has a list of axes for each part, or one that all share."""

    precisions: list[int]
    tail: int
    arcs: list[Arc]
    later: list[list[LaterAxis]]


def read_fields(stream: Stream, dimensions: int) -> Fields:
    precisions = [_FIRST_PRECISIONS[stream.uniform(len(_FIRST_PRECISIONS))]]
    tail = 1 + stream.uniform(_TAIL_LEVELS) if stream.uniform(2) else 0
    count = stream.gamma()
    require(count <= _MOST_PARTS, "it has too many parts")
    while len(precisions) < count:
        precisions.append(1 + stream.uniform(precisions[-1]))
    shared = dimensions > 2 and count > 1 and stream.uniform(2)
    zooms = [2 + stream.uniform(_ZOOMS) if stream.uniform(2) else 0 for _ in range(1 + (dimensions > 2))]
    reader, later_axes = _Reader(stream, zooms), range(2, dimensions) if dimensions > 1 else [0]
    arcs, later = [], []
    for precision in precisions:
        if dimensions > 1:
            arcs.append(reader.arc(precision))
        if not shared:
            later.append([reader.later_axis(axis, precision) for axis in later_axes])
    if shared:
        precision = isqrt(sum(each * each for each in precisions))
        later.append([reader.later_axis(axis, precision) for axis in later_axes])
    return Fields(precisions, tail, arcs, later)


def _step(deviation: int, precision: int) -> int:
    return max(2 * deviation // precision, 1)


def _half(precision: int) -> int:
    return (precision + 1) // 2


class _Reader:
    def __init__(self, stream: Stream, zooms: list[int]) -> None:
        self._stream = stream
        self._zooms = zooms  # one for each two axes
        self._scales: dict[str | int, tuple[int, int]] = {}  # by name: the last index and precision
        self._positions: dict[int, tuple[int, int]] = {}  # by axis: the last value and reach

    def arc(self, precision: int) -> Arc:
        uniform = self._stream.uniform
        thickness, length = self._scale("thickness", precision), self._scale("length", precision)
        side = 1 + precision * abs(length**2 - thickness**2) // (3 * length * thickness)
        turn = uniform(4 * side + 1)
        major = int(turn > 2 * side)
        heading = (3 * side - turn, side) if major else (side, turn - side)
        bend = profile = 0
        if uniform(2):
            profile = uniform(_PROFILE_COUNT)
            bend = self._signed(precision) * _step(thickness, precision)
        mean = [0, 0]
        mean[major] = self._position(major, _step(length, precision), 2 * length)
        mean[1 - major] = self._position(1 - major, _step(thickness, precision), length)
        return Arc(thickness, length, heading, bend, profile, mean)

    def later_axis(self, axis: int, precision: int) -> LaterAxis:
        deviation = self._scale(axis, precision)
        step = _step(deviation, precision)
        regressions = [self._signed(_half(precision)) * step for _ in range(axis)]
        return LaterAxis(deviation, regressions, self._position(axis, step, 3 * deviation))

    def _signed(self, width: int) -> int:
        size, negative = divmod((self._stream.gamma() - 1) * width + self._stream.uniform(width), 2)
        return -size - 1 if negative else size

    def _scale(self, name: str | int, precision: int) -> int:
        if name in self._scales:
            last_index, last_precision = self._scales[name]
            index = last_index * precision // last_precision + self._stream.table(_LIKE, _half(precision))
        elif name == "length":
            index = self._scales["thickness"][0] + self._stream.table(_ASPECT, _half(precision))
        elif name == 3:
            index = self._scales[2][0] + self._stream.table(_LIKE, _half(precision))
        else:
            index = self._stream.uniform(_OCTAVES // 2 * precision + 1)
        require(0 <= index <= _OCTAVES // 2 * precision, "a deviation is out of its range")
        self._scales[name] = index, precision
        octave, rest = divmod(2 * index, precision)
        return ((precision + rest) << octave) // precision

    def _position(self, axis: int, step: int, reach: int) -> int:
        if axis in self._positions:
            value, last_reach = self._positions[axis]
            move = self._signed(2 * last_reach // step + 1) * step
            value, reach = value + move, max(reach, abs(move))
            require(abs(value) <= _MOST_POSITION, "a position is out of its range")
        else:
            span = GRID_UNITS >> self._zooms[axis // 2]
            value = (GRID_UNITS - span) // 2 + self._stream.uniform((span - 1) // step + 2) * step
        self._positions[axis] = value, reach
        return value
