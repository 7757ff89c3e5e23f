"""Brings a board's files up to date. What is already right is not copied, so a second try resumes."""

import hashlib
import json
from collections.abc import Callable
from pathlib import PurePosixPath

from beliefwire.deploy.flashing.contents import CODE_FOLDERS, MAIN, file_list
from beliefwire.deploy.flashing.repl import Repl
from beliefwire.errors import InputError
from beliefwire.formats.configuration import key_file
from beliefwire.formats.trial.parts import Mote
from beliefwire.formats.trial.trial import Trial


def settings_files(trial: Trial, mote: Mote) -> dict[str, bytes]:
    """Call this with the mote stopped, so that it cannot pass its new first counter."""
    key = key_file(trial.key(), trial.roster.next_counter())
    return {"key.json": key.encode(), "config.json": json.dumps(trial.config(mote)).encode()}


def install(repl: Repl, files: dict[str, bytes], on_progress: Callable[[float], None]) -> None:
    """main.py goes first and returns last, so that a half-installed firmware never runs."""
    present = file_list(repl)
    stale = [
        path for path in present if path == "main.py" or (path.startswith(CODE_FOLDERS) and path not in files)
    ]
    repl.run(f"import os\nfor path in {stale!r}:\n os.remove(path)")
    needed = _differing(files, present)
    folders = sorted({str(folder) for path in needed for folder in PurePosixPath(path).parents} - {"."})
    repl.run(f"for path in {folders!r}:\n try:\n  os.stat(path)\n except OSError:\n  os.mkdir(path)")
    done_bytes, total_bytes = 0, sum(len(files[path]) for path in needed)
    for path in needed:
        repl.write(path, files[path])
        done_bytes += len(files[path])
        on_progress(done_bytes / total_bytes)
    if wrong := _differing(files, file_list(repl)):
        raise InputError(f"{wrong[0]} arrived damaged. Try another cable, and run the command again.")
    repl.write("main.py", MAIN)


def _differing(files: dict[str, bytes], present: dict[str, tuple[int, str]]) -> list[str]:
    return [
        path
        for path, data in files.items()
        if present.get(path) != (len(data), hashlib.sha256(data).hexdigest())
    ]
