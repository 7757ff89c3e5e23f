"""What was seen of a run: the air, the consoles and the flash chips."""

from dataclasses import dataclass
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

NONCE_BYTES = 6


class Frame(NamedTuple):
    """One that a mote really sent."""

    sender: int
    start_us: int
    airtime_us: int
    sealed: bytes
    plain: bytes | None


class Life(NamedTuple):
    """From one boot to its end. `printed` has each line of the console, after its time in µs."""

    printed: list[tuple[int, str]]
    blocked_us: int
    ending: str
    end_us: int


class Acceptance(NamedTuple):
    erasures: int
    sealed: bytes
    plain: bytes


class MoteTrace(NamedTuple):
    lives: list[Life]
    stored_log: str
    accepted: list[Acceptance]


@dataclass(frozen=True)
class Trace:
    frames: list[Frame]
    motes: dict[int, MoteTrace]
    struck: list[tuple[int, str, int]]
    """The time, kind and mote of each event that took effect."""
    survivors: list[int]
    """The anchors that still have power."""
    calm_us: int
    """When the last fault had struck, and the last partition healed."""
    end_us: int


def open_frame(key: bytes, sealed: bytes) -> bytes | None:
    """As docs/security.md specifies, with none of the motes' code."""
    nonce = sealed[:NONCE_BYTES] + b"BW1" + bytes(4)
    try:
        return sealed[:1] + AESCCM(key, 4).decrypt(nonce, sealed[NONCE_BYTES:], None)
    except InvalidTag:
        return None
