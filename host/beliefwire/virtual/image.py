"""A virtual board's flash chip, and an image that it accepts in place of a download."""

import hashlib
import struct
from functools import reduce
from operator import xor
from pathlib import Path
from typing import NamedTuple

FILESYSTEM_OFFSET = 0x200000

_MAGIC = 0xE9
_PARTITION_TABLE_OFFSET = 0x8000
_APP_OFFSET = 0x10000
_APP_DESCRIPTION_MAGIC = 0xABCD5432


class Chip(NamedTuple):
    image_id: int
    image_offset: int
    rom_banner: str


CHIPS = {
    "esp32": Chip(0, 0x1000, "ets Jun  8 2016 00:22:57"),
    "esp32s3": Chip(9, 0, "ESP-ROM:esp32s3-20210327"),
    "esp32c3": Chip(5, 0, "ESP-ROM:esp32c3-api1-20210207"),
}


def synthetic_image(chip: str) -> bytes:
    """Laid out like an official image, with valid headers and digests, but holding no code."""
    image_id, offset, _ = CHIPS[chip]
    description = struct.pack("<I12x32s32s176x", _APP_DESCRIPTION_MAGIC, b"v1.29.0", b"virtual board")
    partition = struct.pack(
        "<2sBBII16sI", b"\xaa\x50", 0, 0, _APP_OFFSET, FILESYSTEM_OFFSET - _APP_OFFSET, b"factory", 0
    )
    image = _program(image_id, bytes(16)).ljust(_PARTITION_TABLE_OFFSET - offset, b"\xff") + partition
    return image.ljust(_APP_OFFSET - offset, b"\xff") + _program(image_id, description)


def _program(image_id: int, segment: bytes) -> bytes:
    """ESP-IDF's image format, with one segment, for 4 MB of flash in DIO mode."""
    header = struct.pack("<BBBBIB3xHBHH4xB", _MAGIC, 1, 2, 0x20, 0x40080000, 0xEE, image_id, 0, 0, 0xFFFF, 1)
    body = header + struct.pack("<II", 0x3FFB0000, len(segment)) + segment
    body += bytes(15 - len(body) % 16) + bytes([reduce(xor, segment, 0xEF)])
    return body + hashlib.sha256(body).digest()


class Flash:
    """The file outlives the board's processes, as a flash chip outlives a power cut."""

    def __init__(self, path: Path, chip: str, size_mb: int) -> None:
        self.path = path
        self._chip = CHIPS[chip]
        if not path.exists():
            path.write_bytes(b"\xff" * (size_mb << 20))

    def write(self, offset: int, data: bytes) -> None:
        with self.path.open("r+b") as file:
            file.seek(offset)
            file.write(data)

    def is_bootable(self) -> bool:
        """Whether a bootloader and an application for this very chip lie where they belong."""
        return all(map(self._has_program, (self._chip.image_offset, _APP_OFFSET)))

    def _has_program(self, offset: int) -> bool:
        with self.path.open("rb") as file:
            file.seek(offset)
            return struct.unpack("<B11xH", file.read(14)) == (_MAGIC, self._chip.image_id)
