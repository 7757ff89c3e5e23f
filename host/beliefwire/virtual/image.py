"""A virtual board's flash chip."""

import struct
from pathlib import Path

from beliefwire.deploy.flashing.images import PROGRAM_MAGIC
from beliefwire.deploy.flashing.synthetic_image import APP_OFFSET
from beliefwire.formats.boards.chips import CHIPS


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
        return all(map(self._has_program, (self._chip.image_offset, APP_OFFSET)))

    def _has_program(self, offset: int) -> bool:
        with self.path.open("rb") as file:
            file.seek(offset)
            return struct.unpack("<B11xH", file.read(14)) == (PROGRAM_MAGIC, self._chip.image_id)
