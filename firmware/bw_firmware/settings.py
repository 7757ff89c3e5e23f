"""Reads the settings that came by radio. It is loaded only then."""

import io
import json
import struct

import deflate

from bw_firmware.limits import lawful_radio
from bw_shared.control.protocol import settings_digest
from bw_shared.control.settings import DICTIONARY, FIXED_KEYS, MOST_JSON_BYTES, WINDOW_BITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DAMAGE = ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError, OSError, EOFError


def changed_config(config: "dict[str, Any]", message: bytes) -> "dict[str, Any] | None":
    """None unless the result is lawful and has the digest with which the message starts."""
    try:
        changed: dict[str, Any] = json.loads(_inflate(message[3:]).decode())
        if "max_frame_bytes" in changed:  # all settings, not just a run's name
            radio = lawful_radio(dict(config["radio"], max_frame_bytes=changed.pop("max_frame_bytes")))
            changed.update({key: config[key] for key in FIXED_KEYS}, radio=radio)
        else:
            changed = dict(config, run=changed["run"])
        return changed if settings_digest(changed) == message[:3] else None
    except _DAMAGE:
        return None


def _inflate(data: bytes) -> bytes:
    """`deflate` takes no preset dictionary, so that goes first, as a stored block, and fills the window."""
    header = struct.pack("<BHH", 0, len(DICTIONARY), len(DICTIONARY) ^ 0xFFFF)
    stream = deflate.DeflateIO(io.BytesIO(header + DICTIONARY + data), deflate.RAW, WINDOW_BITS)
    stream.read(len(DICTIONARY))
    return bytes(stream.read(MOST_JSON_BYTES))
