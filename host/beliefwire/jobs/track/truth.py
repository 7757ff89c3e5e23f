"""Makes a collected run's truth from the walker's own record, which is kept as it was given."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from beliefwire.deploy.collecting.collection import Collection
from beliefwire.deploy.collecting.hooks import Placing
from beliefwire.errors import InputError
from beliefwire.formats.recording import TrackingRecording, load_tracking_recording
from beliefwire.formats.runs.run import Run
from beliefwire.formats.runs.truth import TRUTH_NAME, during_work, save_truth
from beliefwire.formats.times import span_text
from beliefwire.formats.trial.snapshot import Setup
from beliefwire.formats.walk import read_path
from beliefwire.jobs.track.calibration.clock_offset import estimate_offset
from beliefwire.storage import write_durably, write_stored
from beliefwire.wording import few_lines


class _Given(BaseModel):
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
