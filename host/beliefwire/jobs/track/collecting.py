"""What `collect` asks of a tracking run."""

import numpy as np

from beliefwire.deploy.collecting.hooks import CollectingHooks, Placing
from beliefwire.deploy.collecting.presence import Span, describe_silences, silences
from beliefwire.formats.runs.run import Run
from beliefwire.formats.runs.verdict import Verdict
from beliefwire.jobs.track.outcome import Outcome
from beliefwire.jobs.track.trial import LEAST_ANCHORS
from beliefwire.jobs.track.truth import keep_path, place_path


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
