"""The beliefs that the live page shows: as the gateway overhears them, or as a finished run logged them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import attrgetter

from beliefwire.api.codec import decode
from beliefwire.api.mixture import Mixture
from beliefwire.control.live.hooks import LiveHooks, Overheard, Playback
from beliefwire.control.live.picture import Data
from beliefwire.formats.runs.run import Run
from beliefwire.jobs.track.accuracy import SETTLE_S, credible_ellipse
from beliefwire.jobs.track.fit.evidence import Beliefs, Site
from beliefwire.jobs.track.fit.verdict import judge_beliefs, judge_run
from beliefwire.jobs.track.records import float_leader
from beliefwire.jobs.track.settings import Box
from beliefwire.jobs.track.steps import held_in_turn, leading_messages, sent_messages
from beliefwire.reference.prediction import Moments
from beliefwire.reference.widening import Widening
from beliefwire.results.fit import Fit
from bw_shared.track.belief import Belief, parse_belief

_TIME = attrgetter("time_s")
TRAIL_S = 60.0

_STALE_BELIEF_S = 30.0

Bounds = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Held:
    """A belief that the network held from `time_s`. Its sender leads."""

    time_s: float
    belief: Belief
    bounds: Bounds
    widening: Widening


def belief_picture(track: Sequence[Held], now_s: float, ended: str = "") -> Data | None:
    """The last belief, with the way that led to it at a point a second. `ended` says why none will follow."""
    if not (decoded := _trail(track)):
        return None
    held, mixture = decoded[-1]
    means_m, covariances = mixture.means, mixture.covariances
    ellipses = [credible_ellipse(covariance, 0.9) for covariance in covariances]
    return {
        "age_s": max(now_s - held.time_s, 0),
        "outdated": ended or ("Out of date" if now_s - held.time_s > _STALE_BELIEF_S else ""),
        "leader": held.belief.sender,
        "spread_m": math.sqrt(Moments.of_mixture(mixture).covariance.trace()),
        "trail_m": [(each.weights @ each.means).tolist() for _, each in decoded],
        "ellipses": [
            {
                "weight": float(weight),
                "centre_m": mean_m.tolist(),
                "radii_m": radii_m.tolist(),
                "degrees": degrees,
            }
            for weight, mean_m, (radii_m, degrees) in zip(mixture.weights, means_m, ellipses, strict=True)
        ],
    }


def fit_picture(fit: Fit) -> Data:
    return {"fits": fit.fits, "headline": fit.headline, "lines": fit.lines}


def overheard_fit(site: Site, track: Sequence[Held]) -> Data | None:
    """Of the last minute's beliefs, once the network has had time to settle."""
    decoded = _trail(track)
    if not decoded or decoded[-1][0].time_s - decoded[0][0].time_s < 2 * SETTLE_S:
        return None
    moments = [(held, Moments.of_mixture(mixture)) for held, mixture in decoded]
    beliefs = Beliefs.of_rows(
        (held.time_s, own.mean, own.covariance, held.belief.doubt) for held, own in moments
    )
    return fit_picture(judge_beliefs(site, beliefs.since(beliefs.times_s[0] + SETTLE_S)))


def _trail(track: Sequence[Held]) -> list[tuple[Held, Mixture]]:
    recent = [held for held in track if held.time_s >= track[-1].time_s - TRAIL_S]
    chosen = {math.floor(held.time_s): held for held in recent}.values()
    return [
        (held, mixture)
        for held in chosen
        if (mixture := _decoded(held.belief.message, held.bounds, held.widening))
    ]


@lru_cache(maxsize=256)
def _decoded(message: bytes, bounds: Bounds, widening: Widening) -> Mixture | None:
    """In x and y, as it is reported."""
    try:
        sent = decode(message, bounds=bounds)
    except ValueError:  # the motes drop it too
        return None
    mean_m = sent.weights @ sent.means[:, :2]
    means_m = mean_m + widening.factor * (sent.means[:, :2] - mean_m)
    return Mixture(sent.weights, means_m, widening.reported(sent.covariances[:, :2, :2]))


def _ongoing(heard: Overheard) -> tuple[Data | None, Data | None]:
    if not (heard.frames and heard.senders and (track := _overheard_track(heard))):
        return None, None
    settings = {mote.name: mote.config["track"] for mote in heard.senders.values()}
    site = Site.of(settings, heard.setup.job_settings["box_centre_m"])
    return belief_picture(track, heard.now_s, heard.ended), overheard_fit(site, track)


def _overheard_track(heard: Overheard) -> list[Held]:
    config = next(iter(heard.senders.values())).config
    box = Box(heard.setup.job_settings["box_centre_m"], config["track"]["box_bits"])
    bounds = tuple(box.bounds(float_leader(config["track"]).motion.dimensions))
    offers = [
        (time_s, belief, config)
        for time_s, frame in heard.frames
        if time_s >= heard.frames[-1][0] - TRAIL_S
        and (belief := parse_belief(frame))
        and belief.sender in heard.senders
    ]
    held = [offers[index] for index in held_in_turn(offers)]
    return [Held(time_s, belief, bounds, Widening.of(config["track"])) for time_s, belief, _ in held]


def _finished(run: Run) -> Playback:
    """The beliefs are those that the motes logged, whether or not a gateway heard them."""
    messages = sent_messages(run)
    leading = leading_messages(messages)
    track = [
        Held(each.time_s, each.belief, tuple(each.bounds), Widening.of(each.entry.config["track"]))
        for each in leading
    ]
    fit, first_s = fit_picture(judge_run(run, leading)), track[0].time_s if track else None
    return Playback([each.entry for each in messages], first_s, fit, partial(_belief_at, track))


def _belief_at(track: list[Held], now_s: float) -> Data | None:
    end = bisect_right(track, now_s, key=_TIME)
    start = bisect_left(track, track[end - 1].time_s - TRAIL_S, key=_TIME) if end else 0
    return belief_picture(track[start:end], now_s)


HOOKS = LiveHooks(_ongoing, _finished)
