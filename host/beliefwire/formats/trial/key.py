"""The trial's key, in a private file of its own, so that the trial file and runs can be shared."""

import os
import re
import secrets
from pathlib import Path

from beliefwire.errors import InputError
from beliefwire.formats.text import read_text
from beliefwire.storage import write_durably

KEY_BYTES = 16
_PREFIX = "beliefwire-key-1:"


def key_path(trial_path: Path) -> Path:
    return trial_path.with_suffix(".key")


def create_key(trial_path: Path) -> None:
    path = key_path(trial_path)
    if os.path.lexists(path):
        raise InputError(f"{path} already exists, and motes may hold that key. Choose another name.")
    write_durably(path, f"{_PREFIX}{secrets.token_hex(KEY_BYTES)}\n".encode(), mode=0o600)


def load_key(trial_path: Path) -> bytes:
    path = key_path(trial_path)
    remedy = (
        "Restore it from where the trial was made. Or make a new one with "
        "`beliefwire init --key-only`, and flash every mote again."
    )
    if not path.exists():
        raise InputError(f"The trial's key, {path}, is missing. {remedy}")
    match = re.fullmatch(f"{_PREFIX}([0-9a-fA-F]{{{2 * KEY_BYTES}}})", read_text(path, 1).strip())
    if not match:
        raise InputError(f"{path} does not hold a key that this release reads. {remedy}")
    return bytes.fromhex(match[1])
