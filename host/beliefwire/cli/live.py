"""`beliefwire live`."""

import math
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from beliefwire.cli.options import gateway_option, number_option
from beliefwire.control.live.server import serving
from beliefwire.deploy.usb.capture import noticing_signals
from beliefwire.formats.runs.run import open_run
from beliefwire.formats.trial.ledger import Ledger, console_folder
from beliefwire.trial.showing import show_run, show_trial

_LAST_LOOK_S = 1.2  # for the page to fetch which motes are done


@click.command()
@click.argument("source", metavar="[TRIAL|RUN]", type=click.Path(path_type=Path), default="trial.toml")
@gateway_option
@click.option("--http-port", type=click.IntRange(1024, 65535), help="The page's.  [default: any free one]")
@number_option("--seconds", type=click.FloatRange(0, min_open=True), help="End after this long.")
def live(source: Path, port: str | None, http_port: int | None, seconds: float | None) -> None:
    """Show a TRIAL's (trial.toml) belief and motes on a local page, with start, stop and roll call.

    Given the folder of a finished RUN, the page plays that back.
    """
    duration_s = seconds or math.inf
    if source.is_dir():
        if port:
            raise click.UsageError("A finished run needs no gateway, so leave out --port.")
        with serving(show_run(open_run(source)), http_port or 0) as address, suppress(KeyboardInterrupt):
            _announce(address)
            end_s = time.monotonic() + duration_s
            while time.monotonic() < end_s:
                time.sleep(0.1)
        return
    with (
        show_trial(source, port, partial(click.echo, err=True)) as ongoing,
        serving(ongoing, http_port or 0) as address,
        noticing_signals() as is_interrupted,
    ):
        _announce(address)
        if ongoing.watch(duration_s, is_interrupted):
            time.sleep(_LAST_LOOK_S)
    click.echo(f"What the gateway printed is in {console_folder(source)}, where `collect` will find it.")
    if going := Ledger(source).going():
        click.echo(f"The run {going.name!r} goes on until `beliefwire radio stop`.")


def _announce(address: str) -> None:
    click.echo(f"Open {address} in a browser on this computer. Ctrl-C ends this.")
