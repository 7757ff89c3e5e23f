"""Motion models and sensor drivers of the user's own, one file each. docs/extending.md shows how.

They come only from the folder that an environment variable names. No file of data, which may be a
stranger's, can make a command run code.
"""

import ast
import os
import re
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib import resources
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from beliefwire.errors import InputError
from beliefwire.runtimes.linker.compiler import CompileError, compile_mpy
from beliefwire.runtimes.linker.module import Module
from beliefwire.runtimes.linker.refusals import refuse_computed_imports, refuse_unlinkable

VARIABLE = "BELIEFWIRE_EXTENSIONS"

_PACKAGES = {"motions": "bw_shared.track.motions", "sensors": "bw_firmware.sensors"}
_NEEDED = {"motions": ("MOTION", "reference"), "sensors": ("SENSOR",)}
_NAME = re.compile("[a-z][a-z0-9_]{0,23}")
_ARCHITECTURE = "xtensawin"  # for trying a file's viper code; any board's would do


@dataclass(frozen=True)
class OwnMotion:
    dimensions: int
    reference: Callable[[Any, float], tuple[Any, Any, Any]]
    """From a `MotionModel` and the seconds elapsed, F, the drift and Q."""


def files(group: str) -> dict[str, Path]:
    """The `motions` or the `sensors`, by kind."""
    if not (root := os.environ.get(VARIABLE)):
        return {}
    folder = Path(root).expanduser().absolute()
    if not any((folder / each).is_dir() for each in _PACKAGES):
        raise InputError(f"{VARIABLE} names {folder}, which has no folder called motions or sensors.")
    return {path.stem: path for path in sorted((folder / group).glob("[!._]*.py"))}


def known_kind(group: str, built_in: tuple[str, ...], kind: str) -> str:
    """For a schema: `kind` as it is spelled here, or ValueError."""
    kind = kind.strip().casefold()
    if kind not in built_in and kind not in files(group):
        raise ValueError(
            f"{kind!r:.60} is none of {', '.join([*built_in, *files(group)])}. For one of your own, "
            f"set {VARIABLE} to the folder that holds its file under {group}/"
        )
    if kind not in built_in:
        _for_motes(group, files(group)[kind])  # so that `plan` finds a fault in it, and not the board
    return kind


def mote_code() -> dict[str, str]:
    """By module name, to go beside the built-in ones."""
    return {
        f"{package}.{kind}": _for_motes(group, path)
        for group, package in _PACKAGES.items()
        for kind, path in files(group).items()
    }


def own_motion(kind: str) -> OwnMotion:
    return _own_motion(kind, os.environ.get(VARIABLE))


@lru_cache
def _own_motion(kind: str, _root: str | None) -> OwnMotion:
    path = files("motions")[kind]
    try:
        names = runpy.run_path(str(path))
        motion = OwnMotion(names["MOTION"].dimensions, names["reference"])
    except Exception as error:
        raise InputError(f"{path} does not load: {error!r}") from error
    if motion.dimensions not in (2, 4):
        raise InputError(f"{path}: dimensions must be 2 (x, y) or 4 (x, y, vx, vy)")
    return motion


def _for_motes(group: str, path: Path) -> str:
    """Without `reference`, which would only take up a mote's heap."""
    if not _NAME.fullmatch(path.stem):
        raise InputError(f"{path}: name it with up to 24 small letters, digits and underscores")
    name = f"{_PACKAGES[group]}.{path.stem}"
    if _is_built_in(name):
        raise InputError(f"{path}: one that is built in has this name. Choose another.")
    try:
        text = decode_source(path.read_bytes())
        tree = ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from error
    defined = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    defined |= {each.name for each in tree.body if isinstance(each, ast.FunctionDef | ast.ClassDef)}
    if missing := [each for each in _NEEDED[group] if each not in defined]:
        raise InputError(f"{path} must define {' and '.join(missing)}")
    tree.body = [each for each in tree.body if getattr(each, "name", None) != "reference"]
    code = ast.unparse(tree) + "\n"
    _check(name, path, code, _only_lines_of(tree, text))
    return code


@lru_cache
def _check(name: str, path: Path, code: str, as_saved: str) -> None:
    """`as_saved` is the same code, on the lines that it has in the user's file."""
    module = Module(name, as_saved)
    refuse_unlinkable(module, lambda each: _is_built_in(each) or _is_own(each), str(path))
    refuse_computed_imports(module, str(path))
    if complaint := _complaint(code):
        cause = _complaint(as_saved) or complaint
        raise InputError(f"{path}, {cause}. MicroPython cannot compile this; write it more plainly.")


def _complaint(code: str) -> str | None:
    """mpy-cross's, from its line number on."""
    try:
        compile_mpy(code, "extension.py", _ARCHITECTURE)
    except CompileError as error:
        return ": ".join(str(error).rpartition('", ')[2].splitlines())
    return None


def _only_lines_of(tree: ast.Module, text: str) -> str:
    kept = {
        number
        for each in tree.body
        for first in [min(node.lineno for node in (each, *getattr(each, "decorator_list", ())))]
        for number in range(first, (each.end_lineno or first) + 1)
    }
    return "\n".join(line if number in kept else "" for number, line in enumerate(text.split("\n"), 1))


def _is_built_in(module: str) -> bool:
    package, *parts = module.split(".")
    if not any(each.startswith(package + ".") for each in _PACKAGES.values()):
        return False
    file = Path(str(resources.files(package)), *parts)
    return file.with_suffix(".py").is_file() or (file / "__init__.py").is_file()


def _is_own(module: str) -> bool:
    return any(module == f"{package}.{kind}" for group, package in _PACKAGES.items() for kind in files(group))
