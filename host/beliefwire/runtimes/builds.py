"""Keeps linked and compiled mote code in the user's cache, so that only the first command pays for it.

A build is one zip file, named by a digest of all that it was made from. It appears whole or not at all, and
is read in one go, so processes need no lock. The cache only saves time: without it, the code is built again.
"""

import hashlib
import io
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

import mpy_cross

from beliefwire.runtimes import linker
from beliefwire.runtimes.cache import cache_root

MOST_BUILDS = 64  # of about 200 kB each


def cached_build(inputs: Iterable[str], build: Callable[[], dict[str, bytes]]) -> dict[str, bytes]:
    """The files, by path, that `build` makes from `inputs` and nothing else."""
    digest = hashlib.sha256(repr([_tools_digest(), *inputs]).encode()).hexdigest()
    entry = cache_root() / "builds" / f"{digest}.zip"
    try:
        with ZipFile(io.BytesIO(entry.read_bytes())) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    except (OSError, BadZipFile):
        files = build()
        with suppress(OSError):
            _store(entry, files)
    else:
        with suppress(OSError):
            entry.touch()
    return files


@cache
def _tools_digest() -> str:
    """Python writes the linked text, so its version counts too."""
    sources = [*sorted(Path(linker.__file__).parent.glob("*.py")), Path(__file__).with_name("bundle.py")]
    contents = [each.read_bytes() for each in (*sources, Path(mpy_cross.mpy_cross))]
    return hashlib.sha256(b"\0".join([sys.version.encode(), *contents])).hexdigest()


def _store(entry: Path, files: dict[str, bytes]) -> None:
    """Then drops the files used longest ago, among which any that an interruption left."""
    entry.parent.mkdir(parents=True, exist_ok=True)
    partial = entry.with_name(f"{uuid4().hex}.partial")
    with ZipFile(partial, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    partial.replace(entry)
    for stale in sorted(entry.parent.iterdir(), key=lambda each: -each.stat().st_mtime_ns)[MOST_BUILDS:]:
        stale.unlink(missing_ok=True)
