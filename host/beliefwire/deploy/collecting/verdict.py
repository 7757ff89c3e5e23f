"""Is a collected run usable? docs/operating.md lists what is asked of it."""

from collections import defaultdict

import numpy as np

from beliefwire.deploy.collecting.clocks import Alignment
from beliefwire.deploy.collecting.collection import Collection
from beliefwire.deploy.collecting.presence import Span, check_presence, describe_silences, silences
from beliefwire.deploy.collecting.truth import Placing
from beliefwire.formats.runs.extent import find_extent
from beliefwire.formats.runs.run import Entry, Run
from beliefwire.formats.runs.verdict import Verdict
from beliefwire.jobs.track.outcome import Outcome, read_outcome

_LEAST_TRACKERS = 3
_MOST_UNTIED_SHARE = 0.1


def judge(
    collection: Collection,
    run: Run,
    whole: Run,
    alignment: Alignment,
    placing: Placing,
    no_results: str | None,
) -> Verdict:
    """`whole` is the run before work done after Stop was taken out."""
    verdict, readings, extent = Verdict(), run.entries("reading"), find_extent(whole)
    _check_logs(verdict, collection, run)
    span = _check_readings(verdict, collection, run, readings)
    if extent:
        check_presence(verdict, collection, whole, extent, _least_anchors(run))
    untied = set(alignment.untied)
    if adrift := sum((entry.record.mote, entry.record.boot) in untied for entry in readings):
        texts = verdict.objections if adrift > _MOST_UNTIED_SHARE * len(readings) else verdict.losses
        texts.append(f"{adrift:,} of {len(readings):,} readings have no UTC.")
    if placing.misfit:
        verdict.to_do.append(placing.misfit)
    if no_results:
        verdict.objections.append(f"No results yet. {no_results}")
    elif run.manifest.job == "track" and span:
        _check_track(verdict, read_outcome(run), span, placing)
    return verdict


def _least_anchors(run: Run) -> int:
    return _LEAST_TRACKERS if run.manifest.job == "track" else 1


def _check_logs(verdict: Verdict, collection: Collection, run: Run) -> None:
    wanted = [mote for mote in collection.setup.motes if mote.config["role"] != "beacon"]
    if waiting := [mote.name for mote in wanted if not collection.is_downloaded(mote)]:
        verdict.to_do.append(f"Plug in {', '.join(waiting)}, and collect again.")
    if faulty := [mote.name for mote in run.manifest.motes if run.logs[mote.number].faults]:
        verdict.losses.append(f"The logs of {', '.join(faulty)} have faults, on which `verify` will fail.")


def _check_readings(verdict: Verdict, collection: Collection, run: Run, readings: list[Entry]) -> Span | None:
    """Returns the time for which enough anchors were at work. They start and stop one by one."""
    times_s: dict[int, list[float]] = defaultdict(list)
    for entry in readings:
        times_s[entry.mote.number].append(entry.time_s)
    anchors = [mote for mote in collection.setup.motes if mote.config["role"] == "anchor"]
    sensing = [mote for mote in anchors if mote.config.get("sensor") and collection.is_downloaded(mote)]
    if idle := [mote.name for mote in sensing if mote.number not in times_s]:
        verdict.losses.append(f"No readings at all from {', '.join(idle)}.")
    least = _least_anchors(run)
    firsts_s, lasts_s = (sorted(each[end] for each in times_s.values()) for end in (0, -1))
    if len(times_s) < least or firsts_s[least - 1] > lasts_s[-least]:
        verdict.objections.append(f"The job needs readings from at least {least} anchor(s) at a time.")
        return None
    span = firsts_s[least - 1], lasts_s[-least]
    for mote in anchors:
        if mote.number in times_s and (quiet := silences(times_s[mote.number], span)):
            # A target may leave one anchor's range, but a sensor of anything else has no such excuse.
            texts = verdict.notes if run.manifest.job == "track" else verdict.losses
            texts.append(f"{mote.name} has no readings {describe_silences(quiet)}.")
    return span


def _check_track(verdict: Verdict, outcome: Outcome, span: Span, placing: Placing) -> None:
    if not outcome.track:
        verdict.objections.append("No mote sent a belief.")
        return
    if outcome.fit.is_misfit:
        verdict.objections.append(
            f"{outcome.fit.headline} A wrong position or model can be mended, and the run replayed."
        )
    elif outcome.fit.fits is None:
        verdict.notes.append(outcome.fit.headline)
    if quiet := silences([message.time_s for message in outcome.track], span):
        verdict.notes.append(f"No belief was sent {describe_silences(quiet)}.")
    truth, accuracy = outcome.truth, outcome.accuracy
    if not truth:
        if not placing.misfit:
            verdict.notes.append("There is no truth, so no score. Add the phone's track with --truth FILE.")
        return
    if not accuracy:
        verdict.objections.append("The truth covers none of the track after its first seconds.")
        return
    is_doubtful = placing.offset is not None and placing.offset.ahead_s is None
    if is_doubtful:
        verdict.notes.append("The scores trust the truth's own clock. If it is off, give --truth-ahead.")
    places_m = np.array([mote.position_m[:2] for mote in outcome.run.manifest.motes if mote.position_m])
    offsets_m = truth.at(accuracy.times_s[accuracy.settled])[:, :2] - places_m.mean(axis=0)
    if accuracy.rmse_m >= (guess_m := np.sqrt(np.mean(np.sum(offsets_m**2, axis=1)))):
        poor = f"The track is no better than guessing the anchors' centre, which errs by {guess_m:.1f} m."
        if is_doubtful:
            verdict.objections.append(
                f"{poor} Check the anchors' positions, and that this is the right walk."
            )
        else:
            verdict.losses.append(f"{poor} `calibrate` and `replay` may get more from its readings.")
