"""Tables for other programs: with dates and degrees where those are known, and with all text in quotes."""

from decimal import Decimal
from itertools import starmap
from pathlib import Path

from beliefwire.formats.gpx import Degrees
from beliefwire.formats.names import unguarded
from beliefwire.formats.runs.folder import write_table
from beliefwire.formats.tables import is_number
from beliefwire.results.export.earth import to_degrees, utc_text


def placed(table: list[list[str]], origin: Degrees | None) -> list[list[str]]:
    """Only a table of times and places changes."""
    header, *rows = [list(row) for row in table]
    if header[:3] != ["time_s", "x_m", "y_m"]:
        return table
    if rows and all(times := [utc_text(float(row[0])) for row in rows]):
        header.append("time_utc")
        for row, time in zip(rows, times, strict=True):
            row.append(str(time))
    if rows and origin:
        header += ["latitude", "longitude"]
        places = to_degrees([[float(cell) for cell in row[1:3]] for row in rows], origin)
        for row, place in zip(rows, places, strict=True):
            row += [f"{degrees:.8f}" for degrees in place]
    return [header, *rows]


def write_quoted(path: Path, table: list[list[str]], text_columns: tuple[str, ...]) -> None:
    def typed(heading: str, cell: str) -> Decimal | str:
        return Decimal(cell) if heading not in text_columns and is_number(cell) else cell

    header, *rows = table
    cells = (starmap(typed, zip(header, row, strict=True)) for row in rows)
    write_table(path, list(map(unguarded, header)), cells, quotes_text=True)
