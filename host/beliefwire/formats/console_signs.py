"""What an ESP32 prints by itself, and what to do about it."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Sign:
    name: str
    pattern: str
    """Terminals may put a time or a colour code before it."""
    advice: str | None = None


GENTLE_WIFI_DBM = 8.5  # at which cheap ESP32-C3 boards are reported to work
GENTLE_WIFI_HINT = f"set power_dbm = {GENTLE_WIFI_DBM} under [radio] and flash again"
RESET_BANNER = r"rst:0x\w+ \("

# Gravest first.
SIGNS = (
    Sign(
        "brown-out",
        r"Brownout detector|BROWN_?OUT_R|BOD:",
        "The board browned out: its supply is too weak. Charge its battery, or use a shorter cable or a "
        f"powered hub. On ESP-NOW, {GENTLE_WIFI_HINT}.",
    ),
    Sign(
        "corrupt filesystem",
        r"filesystem appears to be corrupted|make a flash snapshot|factory reprogramming"
        r"|by firmware programming",
        "The board's filesystem is corrupt, so the firmware cannot start. "
        "`beliefwire flash --erase --port PORT` mends that, and erases its log.",
    ),
    Sign(
        "bootloader",
        r"waiting for download|boot:0x\w+ \(DOWNLOAD",
        "The board sits in its bootloader. Let go of BOOT (or PRG), take any wire off that pin, and tap RST.",
    ),
    Sign(
        "no image",
        r"invalid header: 0x",
        "The board holds no firmware that its chip can start. Run `beliefwire flash`.",
    ),
    Sign("panic", r"Guru Meditation|A fatal error occurred|abort\(\) was called|Backtrace:"),
    Sign("watchdog", r"task_wdt|rst:0x\w+ \(\w*WDT"),
    Sign("Python traceback", r"Traceback \(most recent call last\)"),
    Sign("boot banner", r"ets \w{3} +\d+ \d{4}|ESP-ROM:|rst:0x|MicroPython v\d|MPY: soft reboot"),
    Sign("other text", ""),
)


def sign_of(line: str) -> Sign:
    return next(sign for sign in SIGNS if re.search(sign.pattern, line))


def diagnose(printed: bytes) -> str | None:
    """Whole sentences that name what ails a board and the remedy, if what it printed shows that."""
    text = printed.decode(errors="replace")
    return next((sign.advice for sign in SIGNS if sign.advice and re.search(sign.pattern, text)), None)
