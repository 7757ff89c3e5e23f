"""Finds board files: those that ship, and a user's own."""

from pathlib import Path

from beliefwire.errors import InputError
from beliefwire.formats.boards.schema import Board
from beliefwire.formats.toml import read_toml

_IN_WHEEL = Path(__file__).with_name("files")
_SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[4] / "boards"


def list_boards() -> list[Board]:
    return [read_toml(path, Board) for path in sorted(_SHIPPED.glob("*.toml"), key=lambda path: path.stem)]


def is_board_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def find_board(name: str, folder: Path = Path()) -> Board:
    """`name` is a board that ships, or the path of a board file from `folder`."""
    if is_board_file(name):
        return read_toml(folder / name, Board)
    shipped = {path.stem: path for path in _SHIPPED.glob("*.toml")}
    if path := shipped.get(name.strip().lower().replace("_", "-").replace(" ", "-")):
        return read_toml(path, Board)
    raise InputError(
        f"there is no board called {name!r}. Choose from {', '.join(sorted(shipped))}, "
        "or give the path of your own .toml file"
    )
