"""Runs mpy-cross."""

import subprocess
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

from beliefwire.errors import InputError


class CompileError(InputError):
    """mpy-cross rejected a source file."""


@lru_cache(maxsize=1024)
def compile_mpy(code: str, source_name: str, architecture: str | None, stripped: bool = False) -> bytes:
    """`stripped` drops line numbers and `assert` statements."""
    options = ["-s", source_name, *([f"-march={architecture}"] if architecture else [])]
    if stripped:
        options.append("-O3")
    with TemporaryDirectory() as scratch:
        target = Path(scratch, "module.mpy")
        compiler = mpy_cross.run(
            *options, "-o", str(target), "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE
        )
        _, complaint = compiler.communicate(code.encode())
        if compiler.returncode:
            raise CompileError(f"{source_name}: {complaint.decode(errors='replace').strip()}")
        return target.read_bytes()
