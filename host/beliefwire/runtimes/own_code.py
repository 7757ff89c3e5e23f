"""Checks the user's extensions as mote code, and gives them their places beside the built-in modules."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from importlib import resources
from pathlib import Path

from beliefwire.errors import InputError
from beliefwire.extensions import NEEDED, check_name, files, read_mote_file
from beliefwire.runtimes.linker.compiler import CompileError, compile_mpy
from beliefwire.runtimes.linker.module import Module
from beliefwire.runtimes.linker.refusals import refuse_computed_imports, refuse_unlinkable

_PACKAGES = {"motions": "bw_shared.track.motions", "sensors": "bw_firmware.sensors", "jobs": "bw_shared"}
_ARCHITECTURE = "xtensawin"  # for trying a file's viper code; any board's would do


def own_code() -> dict[str, str]:
    """By dotted name, which keeps any `__init__`. A fault is named by its file and line."""
    code = {}
    for name, path, needed in _own_files():
        text, tree = read_mote_file(path, needed)
        if "reference" in needed:  # it would only take up a mote's heap
            tree.body = [each for each in tree.body if getattr(each, "name", None) != "reference"]
        code[name] = ast.unparse(tree) + "\n"
        _check(name, path, code[name], _only_lines_of(tree, text))
    return code


def _own_files() -> Iterator[tuple[str, Path, tuple[str, ...]]]:
    """Each one's dotted name and path, and the names that it must define."""
    for group, package in _PACKAGES.items():
        for kind, path in files(group).items():
            check_name(path)
            if _is_built_in(name := f"{package}.{kind}"):
                raise InputError(f"{path}: one that is built in has this name. Choose another.")
            if group != "jobs":
                yield name, path, NEEDED[group]
                continue
            folder = path / "mote"
            if not all((folder / each).is_file() for each in ("__init__.py", "job.py")):
                raise InputError(f"{folder} must be a package, with an __init__.py and a job.py")
            for file in sorted(folder.rglob("[!.]*.py")):
                module = ".".join(file.relative_to(folder).with_suffix("").parts)
                yield f"{name}.{module}", file, NEEDED[group] if module == "job" else ()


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
    if package not in (each.partition(".")[0] for each in _PACKAGES.values()):
        return False
    file = Path(str(resources.files(package)), *parts)
    return file.with_suffix(".py").is_file() or (file / "__init__.py").is_file()


def _is_own(module: str) -> bool:
    return any(module == name.removesuffix(".__init__") for name, _, _ in _own_files())
