"""Writes a run's figures, tables and maps into a folder."""

from collections.abc import Collection
from decimal import Decimal
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from beliefwire.errors import InputError
from beliefwire.formats.gpx import Degrees
from beliefwire.formats.names import unguarded
from beliefwire.formats.recording import MAX_DISTANCE_M
from beliefwire.formats.runs.folder import write_table
from beliefwire.formats.runs.outside import own_part
from beliefwire.formats.runs.run import Run
from beliefwire.formats.tables import is_number
from beliefwire.results.export.maps import geojson, gpx, to_degrees, utc_text
from beliefwire.results.report.plots import FIGURE_FORMATS, save_figure, styled
from beliefwire.results.writing import ResultHooks
from beliefwire.storage import write_durably

_MAPS = {"geojson": geojson, "gpx": gpx}
FORMATS = (*FIGURE_FORMATS, "csv", *_MAPS)


def export_files(
    run: Run, hooks: ResultHooks[Any], formats: Collection[str], origin: Degrees | None, folder: Path
) -> list[str]:
    """No `formats` means all that the run allows. Returns notes on what was left out."""
    origin = origin or run.manifest.origin
    motes, wanted = run.manifest.motes, formats or FORMATS
    positions_m = np.array([mote.position_m[:2] for mote in motes if mote.position_m])
    if origin and np.abs(positions_m).max(initial=0) > MAX_DISTANCE_M:
        raise InputError(
            f"The motes lie over {MAX_DISTANCE_M / 1000:g} km from x = y = 0, as on a map grid such as UTM. "
            "An origin cannot place those: export the CSV without one, and give your GIS the grid."
        )
    notes = []
    if not (origin and len(positions_m)) and set(wanted) & set(_MAPS):
        lack = "an origin: give the latitude and longitude of x = y = 0 with --origin"
        notes.append(f"No GeoJSON or GPX without {lack if len(positions_m) else 'positions for the motes'}.")
    contents = hooks.contents(hooks.read_outcome(own_part(run)))
    suffixes = [each for each in FIGURE_FORMATS if each in wanted]
    if suffixes and not contents.figures:
        notes.append("No figures, since the logs hold no result to draw.")
    if formats and notes:
        raise InputError(" ".join(notes))

    with styled():
        for name, draw in contents.figures.items() if suffixes else ():
            figure = draw()
            for suffix in suffixes:
                save_figure(figure, folder / f"{name}.{suffix}")
    for name, table in contents.tables.items() if "csv" in wanted else ():
        write_quoted(folder / name, placed(table, origin), contents.text_columns)
    for suffix, render in _MAPS.items():
        if suffix in wanted and origin and len(positions_m):
            text = render(contents, motes, origin)
            write_durably(folder / f"{run.manifest.job}.{suffix}", text.encode())
    if faults := sum(len(log.faults) for log in run.logs.values()):
        notes.append(f"The logs have {faults:,} fault(s), which `beliefwire verify` lists.")
    return notes


def placed(table: list[list[str]], origin: Degrees | None) -> list[list[str]]:
    """With dates and degrees where those are known. Only a table of times and places changes."""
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
