"""An image that a virtual board accepts in place of a download."""

import hashlib
import struct
from functools import reduce
from operator import xor

from beliefwire.deploy.flashing.images import PROGRAM_MAGIC, TABLE_OFFSET
from beliefwire.formats.boards.chips import CHIPS

APP_OFFSET = 0x10000
FILESYSTEM_OFFSET = 0x200000

_APP_DESCRIPTION_MAGIC = 0xABCD5432


def synthetic_image(chip: str) -> bytes:
    """Laid out like an official image, with valid headers and digests, but holding no code."""
    image_id, offset = CHIPS[chip].image_id, CHIPS[chip].image_offset
    description = struct.pack("<I12x32s32s176x", _APP_DESCRIPTION_MAGIC, b"v1.29.0", b"virtual board")
    partition = struct.pack(
        "<2sBBII16sI", b"\xaa\x50", 0, 0, APP_OFFSET, FILESYSTEM_OFFSET - APP_OFFSET, b"factory", 0
    )
    image = _program(image_id, bytes(16)).ljust(TABLE_OFFSET - offset, b"\xff") + partition
    return image.ljust(APP_OFFSET - offset, b"\xff") + _program(image_id, description)


def _program(image_id: int, segment: bytes) -> bytes:
    """ESP-IDF's image format, with one segment, for 4 MB of flash in DIO mode."""
    header = struct.pack(
        "<BBBBIB3xHBHH4xB", PROGRAM_MAGIC, 1, 2, 0x20, 0x40080000, 0xEE, image_id, 0, 0, 0xFFFF, 1
    )
    body = header + struct.pack("<II", 0x3FFB0000, len(segment)) + segment
    body += bytes(15 - len(body) % 16) + bytes([reduce(xor, segment, 0xEF)])
    return body + hashlib.sha256(body).digest()
