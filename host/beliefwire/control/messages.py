"""The host's side of the frames in docs/messages.md: it writes commands and settings, and reads replies."""

import json
import struct
import zlib
from dataclasses import dataclass
from typing import Any, Self

from beliefwire.errors import InputError
from beliefwire.formats.boards.schema import FITTED_MV
from bw_shared.control.protocol import LEAST_FRAME_BYTES, REPLY_HEADER_BYTES, settings_digest
from bw_shared.control.settings import DICTIONARY, FIXED_KEYS, MOST_BYTES, MOST_JSON_BYTES, WINDOW_BITS
from bw_shared.frames import ANSWER, COMMAND, STATUS, frame_kind, pack_frame

Route = tuple[int, ...]
"""Mote numbers from the gateway to the mote that is meant, both included."""


@dataclass(frozen=True)
class Reply:
    kind: int
    to: int
    origin: int
    ticket: int
    body: bytes

    @classmethod
    def parse(cls, frame: bytes) -> Self | None:
        kind = frame_kind(frame)
        if len(frame) < {ANSWER: REPLY_HEADER_BYTES, STATUS: LEAST_FRAME_BYTES}.get(kind, len(frame) + 1):
            return None
        return cls(kind, frame[2], frame[3], frame[4], frame[REPLY_HEADER_BYTES:])


@dataclass(frozen=True)
class Status:
    boot_tag: bytes
    digest: bytes
    run_tag: int
    battery_mv: int | None
    bits: int
    frame_bytes: int
    counts: tuple[int, int] | None
    """Frames sent, and airtime in units of 16 ms, both modulo 65,536. The shortest frames lack them."""
    room_bytes: int | None
    """Left for its log. Short frames lack it, and so do those of the first release."""

    @classmethod
    def parse(cls, body: bytes) -> Self:
        boot_tag, digest, run_tag, battery, bits, frame_bytes = struct.unpack_from(">2s3sHBBB", body)
        counts = struct.unpack_from(">HH", body, 10) if len(body) >= 14 else None
        battery_mv = 20 * battery if 20 * battery >= FITTED_MV else None
        return cls(boot_tag, digest, run_tag, battery_mv, bits, frame_bytes, counts, room_in(body[14:]))


def room_in(field: bytes) -> int | None:
    return 1024 * int.from_bytes(field[:2]) if len(field) >= 2 else None


def command_frame(route: Route, ticket: int, order: int, arguments: bytes = b"") -> bytes:
    return pack_frame(0, COMMAND, bytes((*route, ticket, order)) + arguments, len(route) - 1)


def link_dbm(byte: int) -> int | None:
    return -20 - (byte & 127) if byte else None


def as_stored(config: dict[str, Any]) -> dict[str, Any]:
    """With lists for tuples, as a mote reads it."""
    stored: dict[str, Any] = json.loads(json.dumps(config))
    return stored


def settings_message(config: dict[str, Any], run_only: bool) -> bytes:
    if run_only:
        changes = {"run": config["run"]}
    else:
        changes = {key: value for key, value in config.items() if key not in FIXED_KEYS}
        changes["max_frame_bytes"] = config["radio"]["max_frame_bytes"]
    text = json.dumps(changes, separators=(",", ":"), sort_keys=True).encode()
    packer = zlib.compressobj(zlib.Z_BEST_COMPRESSION, wbits=-WINDOW_BITS, zdict=DICTIONARY)
    message = settings_digest(config) + packer.compress(text) + packer.flush()
    for size, most in ((len(message), MOST_BYTES), (len(text), MOST_JSON_BYTES)):
        if size > most:
            raise InputError(f"A mote's settings take {size:,} bytes, and the limit is {most:,}. Flash it.")
    return message
