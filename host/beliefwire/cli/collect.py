"""`beliefwire collect`."""

import math
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from beliefwire.cli.options import port_option, refuse_nan, trial_argument, truth_ahead_option
from beliefwire.deploy.collecting.collection import SETUP_NAME, Collection
from beliefwire.deploy.collecting.download import download
from beliefwire.deploy.collecting.finish import finish
from beliefwire.deploy.collecting.listener import Listener, check_port_count
from beliefwire.deploy.collecting.opening import open_collection
from beliefwire.deploy.collecting.truth import keep_path
from beliefwire.deploy.flashing.switchboard import choose_ports
from beliefwire.deploy.flashing.workers import for_each
from beliefwire.deploy.usb.ports import list_ports
from beliefwire.deploy.usb.signals import noticing_signals
from beliefwire.errors import InputError
from beliefwire.trial import load_trial


@click.command()
@trial_argument
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new folder, or this run's, to add to it."
)
@port_option
@click.option("--listen", is_flag=True, help="Instead of downloading, record the consoles until Ctrl-C.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    callback=refuse_nan,
    help="Listen for only this long.",
)
@click.option("--erase", is_flag=True, help="Erase each board's log once its copy is verified.")
@click.option(
    "--run",
    help="The name that `radio start` gave the run, or '' for none.  "
    "[default: the one that --out is named after, else the last]",
)
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Instead of boards, take all that was collected into this folder.",
)
@click.option(
    "--truth",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The walker's path: GPX, or CSV in degrees or metres. It is kept with the run.",
)
@truth_ahead_option
def collect(
    trial: Path,
    out: Path,
    devices: tuple[str, ...],
    listen: bool,
    seconds: float | None,
    erase: bool,
    run: str | None,
    source: Path | None,
    truth: Path | None,
    ahead_s: float | None,
) -> None:
    """Download the logs of a TRIAL's (trial.toml) boards, make a run of them, and say if it is usable.

    Run it again for the next boards, or after an interruption.
    """
    listen |= seconds is not None
    if listen and erase:
        raise click.UsageError("--erase follows a download, so it does not go with --listen.")
    if source and (listen or erase or devices):
        raise click.UsageError("--from reads no board, so it does not go with --listen, --erase or --port.")
    if ahead_s is not None and not truth:
        raise click.UsageError("--truth-ahead goes with --truth.")
    loaded = load_trial(trial)
    is_offline = source or (not (listen or devices or list_ports()) and (out / SETUP_NAME).exists())
    ports = [] if is_offline else choose_ports(devices)
    found = [port.device for port in ports]
    check_port_count(found)
    collection = open_collection(out, loaded, any(port.virtual for port in ports), run, source)
    if truth:
        keep_path(collection, truth, ahead_s)

    succeeded = True
    if listen:
        say = partial(click.echo, err=True)
        with (
            noticing_signals() as is_interrupted,
            Listener(collection, found if devices else [], say) as ear,
        ):
            ear.listen(seconds or math.inf, is_interrupted)
    elif found:
        succeeded = _download_all(collection, found, erase)
    elif not source:
        click.echo("No board is plugged in, so this is what was collected before.")
    finished = finish(collection)
    for line in finished.lines:
        click.echo(line)
    if not succeeded or (truth and finished.placing.misfit):
        sys.exit(2)
    sys.exit(1 if finished.verdict.is_unusable else 0)


def _download_all(collection: Collection, devices: Sequence[str], erase: bool) -> bool:
    with Listener(collection, devices, say=lambda _: None) as listener:  # the download will say what is wrong
        listener.stop_boards()
    results = for_each([(device, device) for device in devices], partial(download, collection, erase))
    for device, result in zip(devices, results, strict=True):
        click.echo(f"{device}: NOT DONE. {result}" if isinstance(result, InputError) else str(result))
    return not any(isinstance(result, InputError) for result in results)
