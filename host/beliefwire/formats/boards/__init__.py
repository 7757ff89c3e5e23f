"""What beliefwire knows of each kind of board. The facts are in one TOML file per board."""

from beliefwire.formats.boards.catalogue import find_board, list_boards
from beliefwire.formats.boards.schema import Board

__all__ = ["Board", "find_board", "list_boards"]
