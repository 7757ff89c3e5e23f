"""Options that several commands share."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from beliefwire.jobs.registry import BUILT_IN, USUAL_JOB, job_name
from beliefwire.runtimes import RUNTIME_NAMES


def one_of(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def refuse_nan(_context: click.Context, _parameter: click.Parameter, value: float | None) -> float | None:
    """click's ranges let NaN through."""
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("it must be a finite number")
    return value


number_option = partial(click.option, callback=refuse_nan)


def list_option(
    flag: str, name: str, kind: "click.ParamType[Any]", default: str | None, text: str
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Takes several values, with commas between them or by being repeated, and drops repeats."""

    def split(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[Any]:
        values = [kind.convert(word.strip(), option, context) for each in given for word in each.split(",")]
        if any(value != value for value in values):
            raise click.BadParameter("it must be a number")  # click's ranges let NaN through
        return list(dict.fromkeys(values))

    defaults = [default] if default else []
    return click.option(flag, name, multiple=True, default=defaults, callback=split, metavar="A,B", help=text)


recording_argument = click.argument("recording", type=click.Path(path_type=Path))
run_argument = click.argument("run", type=click.Path(path_type=Path))
trial_argument = click.argument("trial", type=click.Path(path_type=Path), default="trial.toml")
port_option = click.option(
    "--port", "devices", multiple=True, help="A serial port; may be repeated.  [default: every board on USB]"
)
gateway_option = click.option("--port", help="The gateway's serial port.  [default: found by listening]")
out_option = click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new or empty folder for the results."
)
truth_ahead_option = number_option(
    "--truth-ahead",
    "ahead_s",
    type=float,
    help="By how many seconds its clock is ahead.  [default: estimated]",
)
job_option = click.option(
    "--job",
    type=job_name,
    default=USUAL_JOB,
    metavar="NAME",
    help=f"{', '.join(BUILT_IN)}, or one of your own.",
)
runtime_option = click.option(
    "--runtime",
    type=one_of(*RUNTIME_NAMES),
    help="Where mote code runs.  [default: micropython if it can be had, else cpython]",
)

step_option = click.option(
    "--step-ms", type=click.IntRange(0, 10_000), default=0, help="The time that a step takes."
)
