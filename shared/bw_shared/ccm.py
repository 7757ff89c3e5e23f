"""AES-CCM (RFC 3610, NIST SP 800-38C) on a block cipher that is passed in."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    # Encrypts any whole number of 16-byte blocks, each by itself (ECB).
    Cipher: TypeAlias = Callable[[bytes], bytes]


def encrypt(cipher: "Cipher", nonce: bytes, plain: bytes, tag_bytes: int, associated: bytes = b"") -> bytes:
    """The ciphertext, then the tag. `associated` must be shorter than 65,280 bytes."""
    stream = _key_stream(cipher, nonce, len(plain))
    return _xor(plain, stream[16:]) + _xor(_tag(cipher, nonce, plain, tag_bytes, associated), stream)


def decrypt(
    cipher: "Cipher", nonce: bytes, sealed: bytes, tag_bytes: int, associated: bytes = b""
) -> "bytes | None":
    """None unless the tag is right."""
    size = len(sealed) - tag_bytes
    if size < 0:
        return None
    stream = _key_stream(cipher, nonce, size)
    plain = _xor(sealed[:size], stream[16:])
    expected = _xor(_tag(cipher, nonce, plain, tag_bytes, associated), stream)
    # Summed, so that the time taken does not tell which byte was wrong.
    return None if sum(_xor(expected, sealed[size:])) else plain


def _key_stream(cipher: "Cipher", nonce: bytes, size: int) -> bytes:
    """A block for the tag, then enough for `size` bytes."""
    blocks = []
    for index in range(1 + (size + 15) // 16):
        blocks.append(_block(0, nonce, index))
    return cipher(b"".join(blocks))


def _tag(cipher: "Cipher", nonce: bytes, plain: bytes, tag_bytes: int, associated: bytes) -> bytes:
    flags = (tag_bytes - 2) << 2
    data = _padded(plain)
    if associated:
        flags |= 0x40
        data = _padded(len(associated).to_bytes(2, "big") + associated) + data
    chain = cipher(_block(flags, nonce, len(plain)))
    for start in range(0, len(data), 16):
        chain = cipher(_xor(chain, data[start : start + 16]))
    return chain[:tag_bytes]


def _block(flags: int, nonce: bytes, number: int) -> bytes:
    width = 15 - len(nonce)
    return bytes((flags | width - 1,)) + nonce + number.to_bytes(width, "big")


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 16)


def _xor(data: bytes, mask: bytes) -> bytes:
    size = len(data)
    return (int.from_bytes(data, "big") ^ int.from_bytes(mask[:size], "big")).to_bytes(size, "big")
