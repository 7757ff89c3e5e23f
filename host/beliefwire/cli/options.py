"""Options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from beliefwire.formats.configuration.radios import RADIO_KINDS
from beliefwire.runtimes import RUNTIME_NAMES


def one_of(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def refuse_nan(_context: click.Context, _parameter: click.Parameter, value: float | None) -> float | None:
    """click's ranges let NaN through."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("it must be a finite number")
    return value


recording_argument = click.argument("recording", type=click.Path(path_type=Path))
run_argument = click.argument("run", type=click.Path(path_type=Path))
trial_argument = click.argument("trial", type=click.Path(path_type=Path), default="trial.toml")
port_option = click.option(
    "--port", "devices", multiple=True, help="A serial port; may be repeated.  [default: every board on USB]"
)
out_option = click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new or empty folder for the results."
)
truth_ahead_option = click.option(
    "--truth-ahead",
    "ahead_s",
    type=float,
    callback=refuse_nan,
    help="By how many seconds its clock is ahead.  [default: estimated]",
)
runtime_option = click.option(
    "--runtime",
    type=one_of(*RUNTIME_NAMES),
    help="Where mote code runs.  [default: micropython if it can be had, else cpython]",
)

step_option = click.option(
    "--step-ms", type=click.IntRange(0, 10_000), default=0, help="The time that a step takes."
)
_CONDITION_OPTIONS = [
    click.option(
        "--radio", type=one_of(*RADIO_KINDS), default="espnow", help="LoRa is EU868 at SF7, 1% duty."
    ),
    click.option(
        "--loss",
        type=click.FloatRange(0, 1),
        default=0.0,
        callback=refuse_nan,
        help="The chance that a mote misses a frame.",
    ),
    step_option,
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The same seed gives the same run."
    ),
    runtime_option,
    click.option("--kernels", type=one_of("viper", "ulab"), help="[default: ulab where the runtime has it]"),
]


def condition_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The fields of `Conditions`, as options."""
    for option in reversed(_CONDITION_OPTIONS):
        command = option(command)
    return command
