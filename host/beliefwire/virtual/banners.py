"""What a chip prints besides the firmware's records."""

BLANK = b"invalid header: 0xffffffff\r\n"
BROWN_OUT = b"\r\nBrownout detector was triggered\r\n\r\n"
DOWNLOAD_MODE = b"rst:0x1 (POWERON),boot:0x0 (DOWNLOAD(USB/UART0))\r\nwaiting for download\r\n"
PANIC = (
    b"\r\nA fatal error occurred. The crash dump printed below may be used to help\r\n"
    b"Guru Meditation Error: Core  1 panic'ed (LoadProhibited). Exception was unhandled.\r\n\r\n"
    b"Backtrace: 0x400d1f2e:0x3ffb2270 0x400e4a51:0x3ffb2290 |<-CORRUPTED\r\n\r\nRebooting...\r\n"
)
SOFT_REBOOT = b"MPY: soft reboot\r\n"
RAW_PROMPT = b"raw REPL; CTRL-B to exit\r\n>"

_ROM_BANNERS = {
    "esp32": "ets Jun  8 2016 00:22:57",
    "esp32s3": "ESP-ROM:esp32s3-20210327",
    "esp32c3": "ESP-ROM:esp32c3-api1-20210207",
}
_RESET_NAMES = {"power": "0x1 (POWERON_RESET)", "watchdog": "0x8 (TG1WDT_SYS_RST)"}


def rom_banner(chip: str, cause: str) -> bytes:
    reset = _RESET_NAMES.get(cause, "0xc (SW_CPU_RESET)")
    return f"{_ROM_BANNERS[chip]}\r\n\r\nrst:{reset},boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n".encode()
