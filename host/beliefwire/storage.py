"""Writes and reads the files that beliefwire keeps for itself."""

import os
import shutil
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from beliefwire.errors import InputError

Stored = TypeVar("Stored", bound=BaseModel)


def write_durably(path: Path, data: bytes, mode: int = 0o666) -> None:
    """The file is either as it was or whole, and on the disk when this returns. `mode` is for a new one."""
    path = Path(os.path.realpath(path))  # a link stays a link
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=mode)) as file:
            with suppress(OSError):  # it is new, or its filesystem has no modes
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    if sys.platform != "win32":  # which cannot open a folder
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # some network filesystems cannot
            os.fsync(folder)
        os.close(folder)


def write_stored(path: Path, content: BaseModel) -> None:
    write_durably(path, f"{content.model_dump_json(indent=1)}\n".encode())


def read_stored(path: Path, schema: type[Stored]) -> Stored:
    try:
        return schema.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is damaged, or from a later release: {error.errors()[0]['msg']}") from error
