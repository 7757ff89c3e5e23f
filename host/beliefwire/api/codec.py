"""`beliefwire.encode` and `beliefwire.decode`."""

import threading

from numpy.typing import ArrayLike

from beliefwire.api.grid import check_bounds, check_integer, to_arrays, to_mixture
from beliefwire.api.mixture import Mixture
from bw_shared.codec import message as mote_message
from bw_shared.codec import samples as mote_samples
from bw_shared.kernels import load_kernels

MAX_BITS = 65_536
METHODS = ("compact", "kd")
ENCODING = threading.Lock()  # a mote has one thread, so its encoders share their scratch buffers


def encode(
    samples: ArrayLike,
    *,
    bits: int,
    bounds: ArrayLike,
    weights: ArrayLike | None = None,
    method: str = "compact",
    widen: bool = True,
) -> bytes:
    """A message of at most `bits` bits that describes the samples, made by the motes' own code.

    `samples` is (n, d) and `bounds` a (low, high) pair for each axis. With `widen`, the message describes the
    density that the samples were drawn from; without, it keeps their own mean and spread.
    Raises ValueError for input that cannot be encoded.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    bits = check_integer("bits", bits, 8, MAX_BITS)
    points, shares = to_arrays(samples, bounds, weights)
    with ENCODING:
        return mote_samples.encode(points, shares, bits, method, load_kernels("viper"), widen)


def decode(message: bytes | bytearray | memoryview, *, bounds: ArrayLike) -> Mixture:
    """The mixture in a message of any method, or ValueError if the bytes are not a message."""
    box = check_bounds(bounds)
    return to_mixture(mote_message.decode(check_message(message), len(box)), box)


def check_message(message: object) -> bytes:
    if not isinstance(message, bytes | bytearray | memoryview):
        raise ValueError(f"a message must be bytes, not {type(message).__name__}")
    return bytes(message)
