"""Imports a command. One that needs a Unix module which this Python lacks still gives its help."""

import sys
from importlib import import_module
from types import ModuleType
from typing import NoReturn

import click

from beliefwire.errors import InputError

_UNIX_MODULES = ("termios", "tty", "pty", "fcntl", "resource")


def load_command(name: str) -> click.Command:
    try:
        return _import(name)
    except ImportError as error:
        # mpremote goes on to try Windows' module.
        lacking = error.__context__.name if isinstance(error.__context__, ImportError) else error.name
        if lacking not in _UNIX_MODULES:
            raise

    def refuse(**_options: object) -> NoReturn:
        raise InputError(
            f"`beliefwire {name}` drives serial ports or virtual boards, which need the module {lacking}. "
            "This Python has none: run it on Linux, on macOS or in WSL."
        )

    command = _import_for_help(name)
    for each in command.commands.values() if isinstance(command, click.Group) else [command]:
        each.callback = refuse
    return command


def _import(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"{__package__}.{name}"), name)
    return command


def _import_for_help(name: str) -> click.Command:
    """pyserial and the virtual boards import these modules at once, but call them only to open a port."""
    before = {each: sys.modules[each] for each in _UNIX_MODULES if each in sys.modules}
    for each in _UNIX_MODULES:
        sys.modules[each] = blank = ModuleType(each)
        vars(blank)["error"] = OSError
    try:
        return _import(name)
    finally:
        for each in _UNIX_MODULES:
            del sys.modules[each]
        sys.modules.update(before)
