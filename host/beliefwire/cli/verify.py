"""`beliefwire verify`."""

import sys
from pathlib import Path

import click

from beliefwire import jobs
from beliefwire.cli.options import run_argument, runtime_option


@click.command()
@run_argument
@runtime_option
def verify(run: Path, runtime: str | None) -> None:
    """Check every message of RUN against the motes' logs and the float reference."""
    show_verdict(run, runtime)


def show_verdict(run: Path, runtime: str | None) -> None:
    """Ends the command with exit code 1 if a check fails, or the readings do not fit the results."""
    verdict = jobs.verify(run, runtime)
    click.echo(str(verdict))
    if not verdict.passed or verdict.is_misfit:
        sys.exit(1)
