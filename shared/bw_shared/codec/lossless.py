"""Samples sent exactly but for their order, which saves up to log2(N!) bits (section 3 of the paper).

docs/messages.md specifies the format. A sample is a cell: a number of `resolution_bits` bits for
each axis. There is no budget to meet and no Cloud, whose 15-bit coordinates would lose information.
"""

from array import array

from bw_shared.cloud import MAX_PARTICLES
from bw_shared.codec import message
from bw_shared.codec.histogram import Histogram
from bw_shared.codec.range_coder import Decoder, Encoder
from bw_shared.compat import const
from bw_shared.fixed import bit_length, isqrt
from bw_shared.mixture import GRID_BITS, diagonal_component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.kernels import Kernels
    from bw_shared.mixture import Component

CODES = ("order_statistic", "random_walk", "one_sided_walk", "naive")
MAX_NAIVE_BITS = const(16)

_METHOD_START = const(14)
_ODDS = const(4096)
_BUCKETS_PER_SIGMA = const(4)
_TAIL = (396, 361, 308, 247, 187, 133, 89, 56, 33, 18, 9, 5, 2, 1)
_NORMAL = Histogram(-len(_TAIL), tuple(reversed(_TAIL)) + (408,) + _TAIL)
_HALF_NORMAL = Histogram(0, (809, 760, 671, 557, 434, 318, 219, 142, 86, 49, 26, 13, 6, 3, 1))


def encode_cells(cells: "list[list[int]]", resolution_bits: int, code: str, kernels: "Kernels") -> bytes:
    if not 1 <= len(cells) <= MAX_PARTICLES:
        raise ValueError("a lossless message holds 1 to 4,096 samples")
    if not 1 <= resolution_bits <= (MAX_NAIVE_BITS if code == "naive" else GRID_BITS):
        raise ValueError("the resolution must be 1 to 28 bits, and at most 16 for the naive code")
    if any(value >> resolution_bits for cell in cells for value in cell):
        raise ValueError("a sample does not fit the resolution")
    encoder = message.begin("lossless")
    encoder.put_uniform(CODES.index(code), len(CODES))
    encoder.put_uniform(resolution_bits - 1, GRID_BITS)
    encoder.put_uniform(len(cells) - 1, MAX_PARTICLES)
    if code == "naive":
        for byte in kernels.pack_fields(
            array("H", [value for cell in cells for value in cell]), resolution_bits
        ):
            encoder.put_uniform(byte, 256)
        return encoder.finish()
    size = 1 << (resolution_bits * len(cells[0]))
    width = _walk_width(size, len(cells))
    previous = 0
    for sent, key in enumerate(sorted(_join(cell, resolution_bits) for cell in cells)):
        gap = key - previous
        if code == "order_statistic":
            _put_least(encoder, gap, size - previous, len(cells) - sent)
        elif code == "random_walk":
            _NORMAL.put(encoder, gap, width)
        else:
            _HALF_NORMAL.put(encoder, gap - (width >> 1), width)
        previous = key
    return encoder.finish()


def decode_cells(data: bytes, dimensions: int) -> "tuple[list[list[int]], int]":
    """The cells, sorted unless the code is naive, and their resolution."""
    decoder = Decoder(data)
    if decoder.get_uniform(16) != _METHOD_START:
        raise ValueError("the message is not a lossless one")
    content = _get_cells(decoder, dimensions)
    decoder.finish()
    return content


def _get_cells(decoder: Decoder, dimensions: int) -> "tuple[list[list[int]], int]":
    code = CODES[decoder.get_uniform(len(CODES))]
    resolution_bits = 1 + decoder.get_uniform(GRID_BITS)
    count = 1 + decoder.get_uniform(MAX_PARTICLES)
    if code == "naive":
        keys = _get_packed(decoder, count, resolution_bits, dimensions)
    else:
        keys = _get_sorted(decoder, count, 1 << (resolution_bits * dimensions), code)
    mask = (1 << resolution_bits) - 1
    shifts = range((dimensions - 1) * resolution_bits, -1, -resolution_bits)
    return [[(key >> shift) & mask for shift in shifts] for key in keys], resolution_bits


def decode(decoder: Decoder, dimensions: int) -> "list[Component]":
    """A component at the middle of each sample's cell, with half the cell as its deviation."""
    cells, resolution_bits = _get_cells(decoder, dimensions)
    step = 1 << (GRID_BITS - resolution_bits)
    deviations = [max(step >> 1, 1)] * dimensions
    return [
        diagonal_component(1, [value * step + (step >> 1) for value in cell], deviations) for cell in cells
    ]


def _join(cell: "list[int]", resolution_bits: int) -> int:
    key = 0
    for value in cell:
        key = (key << resolution_bits) | value
    return key


def _walk_width(size: int, count: int) -> int:
    """The bucket for the paper's σ² = 1 / (12 N), in (6) and (7)."""
    return max(isqrt(size * size // (12 * count)) // _BUCKETS_PER_SIGMA, 1)


def _stretch(room: int, count: int) -> "tuple[int, int]":
    """The next few of `room` values, and the odds that `count` uniform samples all lie beyond them."""
    length = 1 << bit_length(room // (6 * count))  # a power of two codes without waste
    base = ((room - length) << 28) // room
    beyond = 1 << 28
    while count:
        if count & 1:
            beyond = beyond * base >> 28
        base = base * base >> 28
        count >>= 1
    return length, max(beyond >> 16, 1)


def _put_least(encoder: Encoder, gap: int, room: int, count: int) -> None:
    """Code the least of `count` uniform samples under its own distribution, one stretch at a time."""
    while room > 1:
        length, beyond = _stretch(room, count)
        if gap < length:
            encoder.put(beyond, _ODDS - beyond, _ODDS)
            encoder.put_uniform(gap, length)
            return
        encoder.put(0, beyond, _ODDS)
        gap -= length
        room -= length


def _get_least(decoder: Decoder, room: int, count: int) -> int:
    gap = 0
    while room > 1:
        length, beyond = _stretch(room, count)
        if decoder.peek(_ODDS) >= beyond:
            decoder.take(beyond, _ODDS - beyond)
            return gap + decoder.get_uniform(length)
        decoder.take(0, beyond)
        gap += length
        room -= length
    return gap


def _get_sorted(decoder: Decoder, count: int, size: int, code: str) -> "list[int]":
    width = _walk_width(size, count)
    keys = []
    key = 0
    for left in range(count, 0, -1):
        if code == "order_statistic":
            gap = _get_least(decoder, size - key, left)
        elif code == "random_walk":
            gap = _NORMAL.get(decoder, width)
        else:
            gap = _HALF_NORMAL.get(decoder, width) + (width >> 1)
        key += gap
        if gap < 0 or key >= size:
            raise ValueError("the message holds a value out of range")
        keys.append(key)
    return keys


def _get_packed(decoder: Decoder, count: int, resolution_bits: int, dimensions: int) -> "list[int]":
    key_bits = resolution_bits * dimensions
    keys = []
    held = held_bits = 0
    for _ in range(count):
        while held_bits < key_bits:
            held = (held << 8) | decoder.get_uniform(256)
            held_bits += 8
        held_bits -= key_bits
        keys.append(held >> held_bits)
        held &= (1 << held_bits) - 1
    if held or resolution_bits > MAX_NAIVE_BITS:
        raise ValueError("the message holds a value out of range")
    return keys
