"""One part of a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figure: Figure | None = None
    table: Sequence[Sequence[object]] = ()
    """The header, then the rows."""
    is_alarm: bool = False
