"""What was seen of a run: the air, the consoles and the flash chips."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from beliefwire.formats.runs.records import Record, scan
from beliefwire.virtual.rack import Sighting

NONCE_BYTES = 6


class Frame(NamedTuple):
    """One that a mote really sent. `plain` is empty if the key does not open it."""

    sender: int
    start_us: int
    airtime_us: int
    channel: str
    sealed: bytes
    plain: bytes

    @property
    def kind(self) -> int | None:
        return self.plain[1] & 15 if self.plain else None


@dataclass
class Life:
    """From one boot to its end. Each line of the console, and each record, comes after its time in µs."""

    start_us: int
    printed: list[tuple[int, str]] = field(default_factory=list)
    records: list[tuple[int, Record]] = field(default_factory=list)
    blocked_us: int = 0
    ending: str = ""
    end_us: int = 0

    @property
    def config(self) -> Any:
        return self.records[0][1].fields[0]

    def fields(self, kind: str) -> list[tuple[int, list[Any]]]:
        return [(time_us, record.fields) for time_us, record in self.records if record.kind == kind]


@dataclass
class MoteTrace:
    lives: list[Life] = field(default_factory=list)
    stored_log: str = ""
    erasures: int = 0
    accepted: list[tuple[int, bytes, bytes]] = field(default_factory=list)
    """The erasures so far, and a frame as it was sealed and as the job got it."""

    @property
    def is_up(self) -> bool:
        return bool(self.lives) and not self.lives[-1].ending


class Trace:
    def __init__(self, key: bytes, motes: list[int]) -> None:
        self.frames: list[Frame] = []
        self.motes = {mote: MoteTrace() for mote in motes}
        self.struck: list[tuple[int, str, int, int, Any]] = []  # the events that took effect
        self.calm_us = 0  # when the last fault had struck, and the last partition healed
        self.survivors: list[int] = []  # the anchors that had power then
        self.recovered_us: int | None = None
        self._key = key

    def lives(self) -> Iterator[tuple[int, Life]]:
        return ((mote, life) for mote, seen in self.motes.items() for life in seen.lives)

    def fields(self, kind: str) -> Iterator[tuple[int, int, list[Any]]]:
        """Of each such record on any console, after its mote and time."""
        return ((mote, *found) for mote, life in self.lives() for found in life.fields(kind))

    def note(self, sighting: Sighting) -> None:
        kind, mote, time_us, details = sighting
        seen = self.motes[mote]
        if kind == "up":
            seen.lives.append(Life(time_us))
        life = seen.lives[-1]
        if kind == "down":
            life.ending, life.end_us = details[0], time_us
        elif kind == "blocked":
            life.blocked_us = details[0]
        elif kind == "printed":
            life.printed.append((time_us, details[0]))
            life.records += [
                (time_us, each) for _, each in scan(details[0].encode()) if isinstance(each, Record)
            ]
        elif kind == "accepted":
            seen.accepted.append((seen.erasures, bytes.fromhex(details[0]), bytes.fromhex(details[1])))
        elif kind == "sent":
            airtime_us, channel, sealed = details[0], details[1], bytes.fromhex(details[2])
            self.frames.append(Frame(mote, time_us, airtime_us, channel, sealed, _opened(self._key, sealed)))


def _opened(key: bytes, sealed: bytes) -> bytes:
    """As docs/security.md specifies, with none of the motes' code."""
    nonce = sealed[:NONCE_BYTES] + b"BW1" + bytes(4)
    try:
        return sealed[:1] + AESCCM(key, 4).decrypt(nonce, sealed[NONCE_BYTES:], None)
    except InvalidTag:
        return b""
