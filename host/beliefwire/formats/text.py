"""A user's file as text."""

import codecs
from pathlib import Path

from beliefwire.errors import InputError


def read_text(path: Path, max_megabytes: int, may_be_cut: bool = False) -> str:
    """If it `may_be_cut`, half a character at its end is left out."""
    max_bytes = max_megabytes * 1_000_000
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_megabytes} MB")
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(data, final=not may_be_cut)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from error
    if not text.strip():
        raise InputError(f"{path}, line 1: the file is empty")
    return text
