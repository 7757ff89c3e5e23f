"""`beliefwire codebook`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

from beliefwire.cli.options import condition_options, one_of, out_option, recording_argument, refuse_nan
from beliefwire.errors import InputError
from beliefwire.formats.recording import load_recording
from beliefwire.formats.runs.folder import repeatable_output
from beliefwire.formats.toml import check
from beliefwire.jobs.codebook.replay import replay
from beliefwire.jobs.codebook.settings import AT_THE_END_S, KERNELS, METHODS, MOST_CODEWORDS, SCALES, Choices
from beliefwire.results.writing import write_results
from beliefwire.virtual.emulator.links import connecting_range_m
from beliefwire.virtual.emulator.session import Conditions

_USUAL = Choices()


@click.command()
@recording_argument
@click.option("--size", type=click.IntRange(1, MOST_CODEWORDS), default=_USUAL.size, help="Codewords.")
@click.option(
    "--method", type=one_of(*METHODS), default=_USUAL.method, help="Summaries up a tree, or the paper's d-KL."
)
@click.option(
    "--scale",
    type=one_of(*SCALES),
    default=_USUAL.scale,
    help="Z-scores for each feature, or one common scale. auto: common if the spreads are within 2 to 1.",
)
@click.option(
    "--learn-s",
    type=click.FloatRange(0, AT_THE_END_S),
    callback=refuse_nan,
    help="Learn this far into the recording, then report indices and follow drift.  [default: at its end]",
)
@click.option(
    "--range-m",
    type=click.FloatRange(0),
    callback=refuse_nan,
    help="The radio's range.  [default: 1.5 times the least that connects motes.csv]",
)
@click.option(
    "--drift",
    type=float,
    default=_USUAL.drift,
    help="Learn again once readings lie this many times as far as usual from their codewords.",
)
@click.option("--bits", type=int, help="The most that one frame's body may take.  [default: by radio]")
@click.option("--kernel", type=one_of(*KERNELS), help=f"For dkl.  [default: {_USUAL.kernel}]")
@click.option("--width", type=float, help="For dkl: the kernel's σ, in z-scores.  [default: by size]")
@click.option("--batch", type=int, help=f"For dkl: samples a step.  [default: {_USUAL.batch}]")
@click.option(
    "--threshold",
    type=float,
    help=f"For dkl: the change, in z-scores, that is calm.  [default: {_USUAL.threshold}]",
)
@condition_options
@out_option
def codebook(recording: Path, learn_s: float | None, out: Path, **options: Any) -> None:
    """Learn one codebook from RECORDING with emulated motes."""
    conditions = Conditions(**{each.name: options.pop(each.name) for each in fields(Conditions)})
    given = {key: value for key, value in options.items() if value is not None}
    if given["method"] != "dkl" and (idle := given.keys() & {"kernel", "width", "batch", "threshold"}):
        raise InputError(f"--{min(idle)} is for --method dkl only.")
    readings = load_recording(recording)
    given["learn_s"] = AT_THE_END_S if learn_s is None else learn_s
    choices = check(given, Choices, "the options")
    if conditions.range_m is None and readings.mote_positions_m is not None:
        conditions = replace(conditions, range_m=connecting_range_m(readings.mote_positions_m))
        click.echo(f"No --range-m, so motes hear each other within {conditions.range_m:.4g} m.", err=True)
    with repeatable_output(out):
        replay(readings, choices, conditions, out)
        click.echo(write_results(out))
