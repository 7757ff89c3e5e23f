"""MicroPython's Unix port: the one on PATH, or conda-forge's."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from beliefwire.errors import InputError
from beliefwire.runtimes.base import SERVE_STDIN, Runtime
from beliefwire.runtimes.bundle import native_architecture
from beliefwire.runtimes.cache import cached_folder, run_installer

_RELEASE = (1, 29)
_RELEASE_NAME = "{}.{}".format(*_RELEASE)
_MPY_FORMAT, _MPY_FORMAT_BITS = 3 << 8 | 6, 0x3FF  # version 6.3, which the pinned mpy-cross writes
_REMEDY = f"Put MicroPython {_RELEASE_NAME} or later on PATH, or choose the cpython runtime."
_DESCRIBE = """
import json, sys
sys.path[:] = [".frozen"]
try:
    import ulab
except ImportError:
    ulab = None
print(json.dumps([sys.implementation.version[:3], sys.implementation._mpy, ulab is not None]))
"""


class _Interpreter(NamedTuple):
    executable: Path
    version: list[int]
    mpy_flags: int
    has_ulab: bool


class MicroPython(Runtime):
    name = "micropython"
    can_limit_heap = True
    runs_linked = True

    def __init__(self) -> None:
        interpreter = _from_path() or _from_conda_forge()
        self.executable = interpreter.executable
        self.version = ".".join(map(str, interpreter.version))
        self.architecture = native_architecture(interpreter.mpy_flags)
        self.has_ulab = interpreter.has_ulab

    def _command(self, folder: Path, heap_bytes: int | None) -> list[str]:
        heap = [] if heap_bytes is None else ["-X", f"heapsize={heap_bytes}"]
        return [str(self.executable), *heap, "-c", SERVE_STDIN.format(library=[".frozen"]), str(folder)]


def _from_path() -> _Interpreter | None:
    found = shutil.which("micropython")
    interpreter = _describe(Path(found)) if found else None
    if interpreter is None or tuple(interpreter.version) < _RELEASE:
        return None
    return interpreter if interpreter.mpy_flags & _MPY_FORMAT_BITS == _MPY_FORMAT else None


def _from_conda_forge() -> _Interpreter:
    folder = cached_folder(f"micropython-{_RELEASE_NAME}", _install)
    interpreter = _describe(folder / "bin" / "micropython")
    if interpreter is None:
        raise InputError(f"The MicroPython in {folder} does not run. Delete that folder to install it again.")
    return interpreter


def _install(scratch: Path) -> Path:
    prefix = scratch / "prefix"
    script = Path(__file__).with_name("conda_forge.py")
    package = f"micropython {_RELEASE_NAME}.*"
    command = [sys.executable, "-P", str(script), package, str(prefix), str(scratch / "downloads")]
    run_installer(command, scratch, "MicroPython from conda-forge", _REMEDY)
    return prefix


def _describe(executable: Path) -> _Interpreter | None:
    try:
        answer = subprocess.run([executable, "-c", _DESCRIBE], capture_output=True, check=True, timeout=30)
        return _Interpreter(executable, *json.loads(answer.stdout))
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
