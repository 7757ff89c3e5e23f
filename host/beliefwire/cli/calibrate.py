"""`beliefwire calibrate`."""

from pathlib import Path

import click

from beliefwire.cli.options import recording_argument
from beliefwire.cli.tables import plain_console
from beliefwire.errors import InputError
from beliefwire.extensions import known_kind
from beliefwire.formats.model import save_model
from beliefwire.formats.recording import load_tracking_recording
from beliefwire.jobs.track.calibration.calibrate import calibrate as fit
from beliefwire.jobs.track.calibration.summary import print_summary
from beliefwire.reference.motion import MOTION_KINDS, MotionKind


@click.command()
@recording_argument
@click.option(
    "--motion",
    type=lambda kind: known_kind("motions", MOTION_KINDS, kind),
    default="constant_velocity",
    metavar="KIND",
    help=f"The motion to fit: {', '.join(MOTION_KINDS)}, or one of your own.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same model.")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The model file to write."
)
@click.option("--force", is_flag=True, help="Replace the model file if it exists.")
def calibrate(recording: Path, motion: MotionKind, seed: int, out: Path, force: bool) -> None:
    """Fit a model to a RECORDING that has truth."""
    if out.exists() and not force:
        raise InputError(f"{out} already exists; choose another --out, or replace it with --force")
    result = fit(load_tracking_recording(recording), motion, seed)
    out.parent.mkdir(parents=True, exist_ok=True)
    save_model(result.model, out)
    console = plain_console()
    print_summary(result, console)
    console.print(f"Wrote {out}", soft_wrap=True)
