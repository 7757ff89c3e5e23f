"""A frame as it goes on the air: sender, counter, ciphertext and tag. docs/security.md has the reasons."""

from bw_shared import ccm
from bw_shared.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bw_shared.ccm import Cipher

COUNTS_PER_S_BITS = const(10)
COUNTER_BYTES = const(5)

_CLEAR_BYTES = const(6)
_TAG_BYTES = const(4)
_NONCE_END = b"BW1\0\0\0\0"


def seal(cipher: "Cipher", counter: int, frame: bytes) -> bytes:
    """No sender may ever use a counter twice under one key."""
    if counter >> 8 * COUNTER_BYTES:
        raise ValueError("the counters have run out")
    clear = frame[:1] + counter.to_bytes(COUNTER_BYTES, "big")
    return clear + ccm.encrypt(cipher, clear + _NONCE_END, frame[1:], _TAG_BYTES)


def unseal(cipher: "Cipher", sealed: bytes) -> "tuple[int, bytes] | None":
    """The counter and the frame, or None unless a holder of the key sealed exactly these bytes."""
    clear = sealed[:_CLEAR_BYTES]
    body = ccm.decrypt(cipher, clear + _NONCE_END, sealed[_CLEAR_BYTES:], _TAG_BYTES)
    return None if body is None else (int.from_bytes(clear[1:], "big"), clear[:1] + body)
