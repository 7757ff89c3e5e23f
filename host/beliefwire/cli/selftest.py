"""`beliefwire selftest`."""

import sys
from functools import partial
from pathlib import Path

import click

from beliefwire.cli.options import port_option, trial_argument
from beliefwire.deploy.flashing.rounds import selftest_boards
from beliefwire.errors import InputError
from beliefwire.trial import load_trial


@click.command()
@trial_argument
@port_option
@click.option("--mote", help="Only this mote.")
@click.option("--blink", is_flag=True, help="Instead of testing, name each board while its LED blinks.")
def selftest(trial: Path, devices: tuple[str, ...], mote: str | None, blink: bool) -> None:
    """Test the boards of a TRIAL (trial.toml) that are plugged in: codec, speed, memory and radio.

    They take turns, so that the others can answer each one's ping.
    """
    exit_codes = []
    for outcome in selftest_boards(load_trial(trial), devices, mote, blink, partial(click.echo, err=True)):
        click.echo(outcome.text())
        exit_codes.append(outcome.exit_code)
    if not exit_codes:
        raise InputError(f"{mote!r} is not plugged in.")
    sys.exit(max(exit_codes))
