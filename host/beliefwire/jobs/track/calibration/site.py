"""A trial's model from a measurement on site: the links between anchors, and a walk if there was one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from beliefwire.errors import InputError
from beliefwire.formats.model import Model, default_model, load_model
from beliefwire.formats.recording import TrackingRecording
from beliefwire.formats.times import span_text
from beliefwire.formats.trial.measurement import Measurement
from beliefwire.formats.trial.parts import Mote
from beliefwire.formats.trial.trial import Trial
from beliefwire.formats.walk import read_path
from beliefwire.jobs.track.calibration.calibrate import Calibration, calibrate
from beliefwire.jobs.track.calibration.clock_offset import estimate_offset
from beliefwire.jobs.track.calibration.links import LinkFit, fit_links
from beliefwire.jobs.track.calibration.survey import MIN_READINGS
from beliefwire.jobs.track.calibration.swaps import SwappedError
from beliefwire.jobs.track.trial import TrackSection

_VAGUE_SLOPE_DB = 6.0


@dataclass(frozen=True)
class SiteFit:
    model: Model
    links: LinkFit | None
    walk: Calibration | None
    notes: list[str]


def fit_site(
    trial: Trial, measurement: Measurement, truth_path: Path | None, ahead_s: float | None = None
) -> SiteFit:
    """Positions are the trial's as it stands now. Without a walk, the motion stays as the trial has it."""
    assert isinstance(trial.section, TrackSection)
    model_path = trial.section.model
    before = load_model(trial.path.parent / model_path) if model_path else default_model("rssi")
    anchors = {mote.number: mote for mote in trial.motes if mote.role == "anchor"}
    probes = [
        (anchors[sender].name, anchors[receiver].name, float(dbm))
        for sender, receiver, dbm in measurement.links
        if sender in anchors and receiver in anchors
    ]
    links, notes = None, []
    try:
        links = fit_links(probes, {mote.name: mote.position_m or () for mote in anchors.values()})
    except InputError as error:
        if not truth_path or isinstance(error, SwappedError):
            raise
        notes.append(f"Only the walk was used. {str(error).split('. ')[0]}.")
    if truth_path:
        walk = _walk(trial, anchors, measurement, truth_path, ahead_s, before, notes)
        fit = calibrate(walk, before.motion.kind, known_offsets=links.sensor.mote_offsets if links else None)
        return SiteFit(fit.model, links, fit, notes)
    assert links
    if links.slope_error > _VAGUE_SLOPE_DB:
        notes.append(
            "The anchors alone say little about the slope, so it leans on the usual one. Add a walk."
        )
    return SiteFit(before.model_copy(update={"sensor": links.sensor}), links, None, notes)


def _walk(
    trial: Trial,
    anchors: dict[int, Mote],
    measurement: Measurement,
    path: Path,
    ahead_s: float | None,
    before: Model,
    notes: list[str],
) -> TrackingRecording:
    numbers = list(anchors)
    rows = np.array(sorted((s, numbers.index(n), dbm) for s, n, dbm in measurement.walk if n in anchors))
    if len(rows) < MIN_READINGS:
        raise InputError(f"The measurement has {len(rows)} readings of a walk, and it takes {MIN_READINGS}.")
    positions_m = np.array([mote.position_m for mote in anchors.values()])
    height_m = positions_m[:, 2].mean() if before.height_m is None else before.height_m
    truth, names = read_path(path, trial.origin, height_m), [mote.name for mote in anchors.values()]

    columns = rows[:, 0], rows[:, 1].astype(np.intp), ["rssi_dbm"], rows[:, 2:]
    recording = TrackingRecording(path, names, positions_m, *columns, "rssi", truth)
    offset = estimate_offset(recording, truth, ahead_s)
    notes.append(offset.describe(path.name))
    truth = offset.corrected(truth)
    known = truth.covers(rows[:, 0])
    if known.sum() < MIN_READINGS:
        raise InputError(
            f"{path} covers {span_text(truth.times_s)}, and the walk was {span_text(rows[:, 0])}. "
            + offset.describe(path.name)
        )
    if not known.all():
        notes.append(f"{np.sum(~known)} of {len(rows)} readings fall where the path is unknown.")
    return replace(recording.only(known), truth=truth)
