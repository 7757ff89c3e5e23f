"""What `collect` asks of a tracking run, and how it makes the truth from the walker's own record."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from beliefwire.deploy.collecting.collection import Collection
from beliefwire.deploy.collecting.hooks import CollectingHooks, Placing
from beliefwire.deploy.collecting.presence import Span, describe_silences, silences
from beliefwire.errors import InputError
from beliefwire.formats.recording import TrackingRecording, load_tracking_recording
from beliefwire.formats.runs.run import Run
from beliefwire.formats.runs.truth import TRUTH_NAME, during_work, save_truth
from beliefwire.formats.runs.verdict import Verdict
from beliefwire.formats.times import span_text
from beliefwire.formats.trial.snapshot import Setup
from beliefwire.formats.walk import read_path
from beliefwire.jobs.track.calibration.clock_offset import estimate_offset
from beliefwire.jobs.track.outcome import Outcome
from beliefwire.jobs.track.trial import LEAST_ANCHORS
from beliefwire.storage import write_durably, write_stored
from beliefwire.wording import few_lines


class _Given(BaseModel):
    """Beside the walker's record, which is kept as it was given."""

    version: Literal[1] = 1
    name: str
    suffix: Literal[".gpx", ".csv"]
    ahead_s: float | None


def keep_path(collection: Collection, path: Path, ahead_s: float | None) -> None:
    """Refuses a file that cannot be read. `ahead_s` is its clock's offset, if the user knows it."""
    setup, note = collection.setup, _note_path(collection)
    if (collection.folder / TRUTH_NAME).exists() and not note.exists():
        raise InputError(f"--truth would replace your {collection.folder / TRUTH_NAME}. Move that out first.")
    read_path(path, setup.origin, _height_m(setup), say=lambda _: None)  # placing it will say so
    given = _Given(
        name=path.name, suffix=".gpx" if path.suffix.lower() == ".gpx" else ".csv", ahead_s=ahead_s
    )
    write_durably(note.with_suffix(given.suffix), path.read_bytes())
    write_stored(note, given)


def place_path(collection: Collection, run: Run) -> Placing:
    """Writes truth.csv, if a path was given. The run's recording must have been written."""
    if not _note_path(collection).exists():
        return Placing()
    placing = _place(collection, run) if run.entries("reading") else Placing()
    if not placing.has_truth:
        (run.folder / TRUTH_NAME).unlink(missing_ok=True)
    return placing


def _place(collection: Collection, run: Run) -> Placing:
    note, setup = _note_path(collection), collection.setup
    lines: list[str] = []
    try:
        given = _Given.model_validate_json(note.read_bytes())
        path = read_path(note.with_suffix(given.suffix), setup.origin, _height_m(setup), lines.append)
        recording = _recording(run.folder)
    except ValidationError:
        return Placing(misfit=f"{note} is damaged. Give --truth again.")
    except InputError as error:
        return Placing(misfit=str(error))
    lines = [line.replace(note.with_suffix(given.suffix).name, given.name, 1) for line in lines]
    offset = estimate_offset(recording, path, given.ahead_s)
    truth, times_s = offset.corrected(path), recording.times_s
    part = during_work(replace(truth, times_s=truth.times_s.round(3)), run)
    if not (covered := truth.covers(times_s)).any() or not part:
        return Placing(
            [*lines, offset.describe(given.name)],
            misfit=f"{given.name} covers {span_text(truth.times_s)}, and none of the readings, from "
            f"{span_text(times_s)}. Give this run's --truth, or --truth-ahead if its clock or zone is wrong.",
        )
    save_truth(part, run.folder)
    coverage = f"Truth: {given.name} covers {covered.mean():.0%} of the readings"
    gaps = [f"gap: {end - start:,.0f} s, {span_text([start, end])}" for start, end in part.gaps_s()]
    lines += [coverage, *few_lines(gaps, "    "), offset.describe(given.name)]
    return Placing(lines, has_truth=True, is_doubtful=offset.ahead_s is None)


def _recording(folder: Path) -> TrackingRecording:
    try:
        return load_tracking_recording(folder)
    except InputError:  # perhaps for the last truth.csv, which no longer suits the readings
        (folder / TRUTH_NAME).unlink(missing_ok=True)
        return load_tracking_recording(folder)


def _height_m(setup: Setup) -> float:
    """The target's, as the motes assume it."""
    for mote in setup.motes:
        if mote.position_m and (table := mote.config.get("track")):
            return round(float(mote.position_m[2] - table["height_mm"] / 1000), 3)
    return 0.0


def _note_path(collection: Collection) -> Path:
    return collection.folder / "raw" / "walk.json"


def _check_track(verdict: Verdict, run: Run, span: Span, placing: Placing) -> None:
    outcome = Outcome(run)
    if not outcome.track:
        verdict.objections.append("No mote sent a belief.")
        return
    if outcome.fit.is_misfit:
        verdict.objections.append(
            f"{outcome.fit.headline} A wrong position or model can be mended, and the run replayed."
        )
    elif outcome.fit.fits is None:
        verdict.notes.append(outcome.fit.headline)
    if quiet := silences([message.entry for message in outcome.track], span):
        verdict.notes.append(f"No belief was sent {describe_silences(quiet)}.")
    truth, accuracy = outcome.truth, outcome.accuracy
    if not truth:
        if not placing.misfit:
            verdict.notes.append("There is no truth, so no score. Add the phone's track with --truth FILE.")
        return
    if not accuracy:
        verdict.objections.append("The truth covers none of the track after its first seconds.")
        return
    if placing.is_doubtful:
        verdict.notes.append("The scores trust the truth's own clock. If it is off, give --truth-ahead.")
    places_m = np.array([mote.position_m[:2] for mote in run.manifest.motes if mote.position_m])
    offsets_m = truth.at(accuracy.times_s[accuracy.settled])[:, :2] - places_m.mean(axis=0)
    if accuracy.rmse_m >= (guess_m := np.sqrt(np.mean(np.sum(offsets_m**2, axis=1)))):
        poor = f"The track is no better than guessing the anchors' centre, which errs by {guess_m:.1f} m."
        if placing.is_doubtful:
            verdict.objections.append(
                f"{poor} Check the anchors' positions, and that this is the right walk."
            )
        else:
            verdict.losses.append(f"{poor} `calibrate` and `replay` may get more from its readings.")


HOOKS = CollectingHooks(
    LEAST_ANCHORS, has_silences=True, keep_truth=keep_path, place_truth=place_path, judge=_check_track
)
