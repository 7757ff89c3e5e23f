"""Finds the motion models, sensor drivers and jobs of the user's own. docs/extending.md shows how.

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
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from beliefwire.errors import InputError

VARIABLE = "BELIEFWIRE_EXTENSIONS"

NEEDED = {"motions": ("MOTION", "reference"), "sensors": ("SENSOR",), "jobs": ("JOB",)}
"""By group, the names that its mote code must define."""

_NAME = re.compile("[a-z][a-z0-9_]{0,23}")


@dataclass(frozen=True)
class OwnMotion:
    dimensions: int
    reference: Callable[[Any, float], tuple[Any, Any, Any]]
    """From a `MotionModel` and the seconds elapsed, F, the drift and Q."""


def files(group: str) -> dict[str, Path]:
    """By name, the files of the `motions` or the `sensors`, or the folders of the `jobs`."""
    if not (root := os.environ.get(VARIABLE)):
        return {}
    folder = Path(root).expanduser().absolute()
    if not any((folder / each).is_dir() for each in NEEDED):
        raise InputError(f"{VARIABLE} names {folder}, which has no folder called motions, sensors or jobs.")
    if group == "jobs":
        return {path.name: path for path in sorted((folder / group).glob("[!._]*")) if path.is_dir()}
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
        read_mote_file(files(group)[kind], NEEDED[group])
    return kind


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


def read_mote_file(path: Path, needed: tuple[str, ...]) -> tuple[str, ast.Module]:
    """Its text and its syntax tree, which must define these names."""
    try:
        text = decode_source(path.read_bytes())
        tree = ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from error
    defined = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    defined |= {each.name for each in tree.body if isinstance(each, ast.FunctionDef | ast.ClassDef)}
    if missing := [each for each in needed if each not in defined]:
        raise InputError(f"{path} must define {' and '.join(missing)}")
    return text, tree


def check_name(path: Path) -> None:
    if not _NAME.fullmatch(path.name.removesuffix(".py")):
        raise InputError(f"{path}: name it with up to 24 small letters, digits and underscores")
