"""Stages the mote packages into a folder, as a runtime or a board loads them."""

import hashlib
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import mpy_cross

from beliefwire import extensions
from beliefwire.linker import link

MOTE_PACKAGES = ("bw_shared", "bw_firmware")

_DIGEST_MODULE = "bw_firmware.digest"
_DIGEST_LETTERS = 12

# In the order of MicroPython's py/persistentcode.h.
_ARCHITECTURES = (
    *(None, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc", "rv64imc"),
)
_VIPER_DECORATOR = re.compile(r"^[ \t]*@micropython\.viper\b[^\r\n]*", re.MULTILINE)


class CompileError(Exception):
    """mpy-cross rejected a source file."""


@dataclass(frozen=True)
class Build:
    """Without `viper`, kernels become plain Python. Compiling them to `.mpy` with it needs `architecture`."""

    viper: bool = True
    mpy: bool = False
    architecture: str | None = None


def native_architecture(mpy_flags: int) -> str | None:
    """mpy-cross's name for the architecture in an interpreter's `sys.implementation._mpy`."""
    index = mpy_flags >> 10 & 0xF
    return _ARCHITECTURES[index] if index < len(_ARCHITECTURES) else None


def mote_sources() -> Iterator[tuple[str, Path]]:
    """Each source file of the mote packages, under a dotted name that keeps any `__init__`."""
    for package in MOTE_PACKAGES:
        spec = find_spec(package)
        assert spec and spec.origin, f"{package} is installed with beliefwire"
        root = Path(spec.origin).parent
        for source in sorted(root.rglob("[!.]*.py")):
            yield ".".join(source.relative_to(root.parent).with_suffix("").parts), source


def mote_code() -> dict[str, str]:
    code = _as_written()
    code[_DIGEST_MODULE] = code[_DIGEST_MODULE].replace('= ""', f'= "{code_digest()}"')
    return code


def code_digest() -> str:
    """Of all that decides a job's bytes: `bw_shared`, with the user's motion models."""
    shared = [f"{name}\0{text}" for name, text in _as_written().items() if name.startswith("bw_shared.")]
    return hashlib.sha256("\0".join(sorted(shared)).encode()).hexdigest()[:_DIGEST_LETTERS]


def _as_written() -> dict[str, str]:
    built_in = {module: source.read_text(encoding="utf-8") for module, source in mote_sources()}
    return built_in | extensions.mote_code()


def stage_bundle(folder: Path, build: Build) -> list[Path]:
    """Write the mote packages, as they are now, into a folder that has none yet. Returns the files."""
    for package in MOTE_PACKAGES:
        (folder / package).mkdir(parents=True)  # an older bundle here would leave stale modules
    modules = link(mote_code()) if build.mpy else mote_code()
    return [stage_code(code, folder, module, build) for module, code in modules.items()]


def stage_module(source: Path, folder: Path, module: str, build: Build) -> Path:
    return stage_code(source.read_text(encoding="utf-8"), folder, module, build)


def stage_code(code: str, folder: Path, module: str, build: Build) -> Path:
    """Write one file where importing `module` from `folder` finds it."""
    if not build.viper:
        code = _VIPER_DECORATOR.sub("", code)  # the blank line keeps tracebacks' line numbers true
    name = module.replace(".", "/")
    target = folder / f"{name}.{'mpy' if build.mpy else 'py'}"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(_compile(code, f"{name}.py", build.architecture) if build.mpy else code.encode())
    return target


@lru_cache(maxsize=1024)
def _compile(code: str, source_name: str, architecture: str | None) -> bytes:
    options = ["-s", source_name, *([f"-march={architecture}"] if architecture else [])]
    if source_name.startswith(MOTE_PACKAGES):
        options.append("-O3")  # drops line numbers, which would be the linked text's
    with TemporaryDirectory() as scratch:
        target = Path(scratch, "module.mpy")
        compiler = mpy_cross.run(
            *options, "-o", str(target), "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE
        )
        _, complaint = compiler.communicate(code.encode())
        if compiler.returncode:
            raise CompileError(f"{source_name}: {complaint.decode(errors='replace').strip()}")
        return target.read_bytes()
