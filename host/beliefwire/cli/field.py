"""`beliefwire field`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from beliefwire.api.codec import METHODS
from beliefwire.api.mixture import Floats
from beliefwire.cli.options import condition_options, one_of, out_option, recording_argument, refuse_nan
from beliefwire.errors import InputError
from beliefwire.formats.recording import Recording, load_recording
from beliefwire.formats.runs.folder import repeatable_output
from beliefwire.formats.tables import column_key, is_number
from beliefwire.jobs.field.replay import Snapshot, replay
from beliefwire.jobs.field.settings import DEFAULT_BITS
from beliefwire.jobs.field.trial import FieldSection
from beliefwire.reference.field.model import Scales
from beliefwire.results.writing import write_results
from beliefwire.trial import load_trial
from beliefwire.virtual.emulator.session import Conditions

_LEAST_UNIX_S = 1e8


@click.command()
@recording_argument
@click.option(
    "--at",
    metavar="TIME_S",
    help="Estimate the field at this time, from the readings up to it: seconds, or an ISO date and time.  "
    "[default: the recording's end]",
)
@click.option("--bits", type=int, default=DEFAULT_BITS, help="The most that one message may take.")
@click.option("--method", type=one_of(*METHODS), default=METHODS[0], help="The codec.")
@click.option("--feature", "features", multiple=True, help="A column; may be repeated.  [default: all]")
@click.option(
    "--trial", type=click.Path(path_type=Path), help="Take its scales.  [default: fit them to the recording]"
)
@click.option(
    "--range-m", type=click.FloatRange(0), callback=refuse_nan, help="The radio's range.  [default: no limit]"
)
@condition_options
@out_option
def field(
    recording: Path,
    at: str | None,
    bits: int,
    method: str,
    features: tuple[str, ...],
    trial: Path | None,
    out: Path,
    **options: Any,
) -> None:
    """Estimate a field from RECORDING with emulated motes."""
    conditions, readings = Conditions(**options), load_recording(recording)
    readings = _with_features(readings, features)
    scales, drift = _trial_scales(trial, readings.columns) if trial else (None, None)
    snapshot = Snapshot(readings, _moment_s(at, readings), bits, method, scales, drift)
    with repeatable_output(out):
        replay(snapshot, conditions, out)
        click.echo(write_results(out))


def _moment_s(text: str | None, recording: Recording) -> float:
    """As in recordings, a date without a zone counts as UTC."""
    if text is None:
        return float(recording.times_s[-1])
    try:
        if is_number(text) and math.isfinite(float(text)):
            return float(text)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--at is {text!r:.40}; give seconds, or a time such as 2025-01-31T14:05") from None
    if recording.times_s[-1] < _LEAST_UNIX_S:
        raise InputError(f"{recording.folder} has no dates, so give --at in seconds.")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _with_features(recording: Recording, names: Sequence[str]) -> Recording:
    chosen = list(dict.fromkeys(_find(names, recording.columns, recording.folder)))
    if not chosen:
        return recording
    columns = [recording.columns[index] for index in chosen]
    return replace(recording, columns=columns, values=recording.values[:, chosen])


def _trial_scales(path: Path, columns: list[str]) -> tuple[Scales, Floats | None]:
    """And its drift, if it gives one."""
    trial = load_trial(path)
    if not isinstance(trial.section, FieldSection):
        raise InputError(f"{path} is a trial of the {trial.job} job, so it gives no scales for a field.")
    names = [feature["name"] for feature in trial.job_settings["features"]]
    chosen = _find(columns, names, path)
    scales = Scales(**{key: values[chosen] for key, values in vars(trial.section.scales(len(names))).items()})
    return scales, trial.section.each("drift", len(names))[chosen] if trial.section.drift else None


def _find(wanted: Sequence[str], names: list[str], source: Path) -> list[int]:
    keys = [column_key(name) for name in names]
    for name in wanted:
        if column_key(name) not in keys:
            raise InputError(f"{source} has no feature called {name!r}; it has {names!r:.200}")
    return [keys.index(column_key(name)) for name in wanted]
