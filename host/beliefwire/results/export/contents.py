"""What a run has to export. All of it is read from the logs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from beliefwire.api.mixture import Floats
from beliefwire.results.outcome import Tables

Figures = dict[str, Callable[[], Figure]]
"""By file name, without its suffix. Each is drawn only if it is wanted."""


@dataclass(frozen=True)
class Contents:
    figures: Figures
    tables: Tables
    """One that starts with time_s, x_m and y_m gains dates and degrees."""
    paths: dict[str, list[Floats]] = field(default_factory=dict)
    """Each unbroken stretch has rows of time_s, x_m and y_m."""
    mote_properties: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By mote name."""
    text_columns: tuple[str, ...] = ("mote",)
    """Their cells are names, whatever they look like."""
