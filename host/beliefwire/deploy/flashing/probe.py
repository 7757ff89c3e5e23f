"""Finds out which chip is on a port and what it holds, without changing anything."""

from dataclasses import dataclass

from beliefwire.deploy.flashing import esptool
from beliefwire.deploy.flashing.contents import Contents, read_contents
from beliefwire.deploy.flashing.images import PROGRAM_MAGIC, Image
from beliefwire.deploy.flashing.repl import NoAnswerError, visit
from beliefwire.deploy.flashing.switchboard import OtherBoardError, Switchboard
from beliefwire.deploy.usb.ports import Port
from beliefwire.formats.boards.chips import CHIPS
from beliefwire.wording import listed

_START_BYTES = 0x11000  # the bootloader, the partition table, and the application's description of itself
_RUNTIME_DATA = slice(0x9000, 0x10000)  # Wi-Fi's calibration, which every boot may write
_FILESYSTEM_OFFSET, _BLOCK_BYTES = 0x200000, 4096
_MOST_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Found:
    port: Port
    mac: str
    chip_title: str
    contents: Contents | None
    """None unless MicroPython answers."""
    flash_start: bytes | None
    """None if a receipt made it needless to enter the bootloader."""
    diagnosis: str | None = None
    """Why MicroPython does not answer, if the board said."""

    def runs(self, image: Image) -> bool:
        if self.contents and self.contents.receipt:
            return bool(self.contents.receipt["sha256"] == image.sha256)
        return self.contents is not None and self._holds(image)

    def at_stake(self, image: Image) -> list[str]:
        """What erasing the board would destroy."""
        losses = []
        if self.contents and self.contents.log_bytes:
            losses.append(f"an uncollected log of {self.contents.log_bytes:,} bytes")
        if self.contents and (foreign := self.contents.foreign):
            losses.append(f"other files ({listed(list(map(repr, foreign)), _MOST_NAMES_SHOWN)})")
        start = self.flash_start
        if start and start[CHIPS[image.chip].image_offset] == PROGRAM_MAGIC and not self._holds(image):
            losses.append("another build of MicroPython" if self.contents else "other firmware")
        return losses

    def _holds(self, image: Image) -> bool:
        start = bytearray(self.flash_start or b"")
        start[_RUNTIME_DATA] = b"\xff" * (_RUNTIME_DATA.stop - _RUNTIME_DATA.start)
        return image.matches(bytes(start))


def probe(port: Port, switchboard: Switchboard) -> Found:
    try:
        with visit(port.device) as repl:
            contents = read_contents(repl)
    except NoAnswerError as silence:
        try:
            reading = esptool.read_flash(port.device, 0, _START_BYTES)
        except esptool.BootloaderError as error:
            raise esptool.BootloaderError(f"{silence.diagnosis or ''} {error}".strip()) from error
        return Found(port, reading.mac, reading.chip_title, None, reading.data, silence.diagnosis)
    if contents.receipt:
        return Found(port, contents.mac, CHIPS[contents.receipt["chip"]].title, contents, None)
    reading = switchboard.reach(port, lambda device: _read(device, contents.mac, 0, _START_BYTES))
    return Found(port, reading.mac, reading.chip_title, contents, reading.data)


def has_filesystem(found: Found, switchboard: Switchboard) -> bool:
    """Enters the bootloader, and makes sure that this is still the same chip."""
    blocks = switchboard.reach(
        found.port, lambda device: _read(device, found.mac, _FILESYSTEM_OFFSET, 2 * _BLOCK_BYTES)
    ).data
    is_littlefs = any(blocks[start + 8 : start + 16] == b"littlefs" for start in (0, _BLOCK_BYTES))
    return is_littlefs or (blocks[510:512] == b"\x55\xaa" and b"FAT" in blocks[54:90])


def _read(device: str, mac: str, offset: int, size: int) -> esptool.Reading:
    reading = esptool.read_flash(device, offset, size)
    if reading.mac != mac:
        esptool.leave_bootloader(device)
        raise OtherBoardError(device)
    return reading
