"""`beliefwire replay`."""

import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from beliefwire.api.codec import METHODS
from beliefwire.cli.options import condition_options, one_of, out_option, recording_argument
from beliefwire.formats.configuration.radios import resized_radio
from beliefwire.formats.recording import load_tracking_recording
from beliefwire.formats.runs.folder import repeatable_output
from beliefwire.jobs.track.collected import model_and_radio
from beliefwire.jobs.track.limits import check_size
from beliefwire.jobs.track.replay import replay as replay_recording
from beliefwire.jobs.track.settings import DEFAULT_BITS
from beliefwire.results.writing import write_results
from beliefwire.virtual.emulator.session import Conditions
from bw_shared.track.belief import BELIEF_HEADER_BYTES


@click.command()
@recording_argument
@click.option(
    "--model", type=click.Path(path_type=Path), help="From `calibrate`.  [default: a general model]"
)
@click.option("--bits", type=int, default=DEFAULT_BITS, help="The most that one message may take.")
@click.option("--method", type=one_of(*METHODS), default=METHODS[0], help="The codec.")
@condition_options
@out_option
def replay(recording: Path, model: Path | None, bits: int, method: str, out: Path, **conditions: Any) -> None:
    """Track RECORDING with emulated motes.

    A collected run brings its own model and radio, unless --model or --radio says otherwise. If the
    readings do not fit the track, it names the likely cause, keeps the results and exits with code 1.
    """
    readings = load_tracking_recording(recording)
    check_size(readings)
    is_given = click.get_current_context().get_parameter_source("radio") is not ParameterSource.DEFAULT
    chosen, radio, words = model_and_radio(readings, model, conditions["radio"] if is_given else None)
    radio = resized_radio(radio, BELIEF_HEADER_BYTES, bits)
    with repeatable_output(out):
        click.echo(words, err=True)
        replay_recording(readings, chosen, bits, method, Conditions(**conditions), out, radio=radio)
        results = write_results(out)
    click.echo(results)
    if results.is_misfit:
        sys.exit(1)
