"""Saves a figure for a paper: vector graphics, whose text stays text."""

import io
import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from beliefwire.results.report.layout import lay_out
from beliefwire.storage import write_durably

FIGURE_FORMATS = ("svg", "pdf")


def save_figure(figure: Figure, path: Path) -> None:
    """Call within `plots.styled`. The suffix gives the format. Publishers refuse the default Type 3 fonts."""
    date_key = "Date" if path.suffix == ".svg" else "CreationDate"
    with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), warnings.catch_warnings():
        if path.suffix == ".svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # the viewer's fonts will draw it
        output = io.BytesIO()
        lay_out(figure).savefig(output, format=path.suffix[1:], metadata={date_key: None, "Creator": None})
    write_durably(path, output.getvalue())
