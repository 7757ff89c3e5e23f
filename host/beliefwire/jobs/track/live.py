"""The beliefs that the live page shows: as the gateway overhears them, or as a finished run logged them."""

from bisect import bisect_left, bisect_right
from functools import partial
from operator import attrgetter

from beliefwire.control.live.hooks import LiveHooks, Overheard, Playback
from beliefwire.control.live.picture import Data
from beliefwire.formats.runs.run import Run
from beliefwire.jobs.track.fit.evidence import Site
from beliefwire.jobs.track.fit.of_run import judge_run
from beliefwire.jobs.track.picture import TRAIL_S, Held, belief_picture, fit_picture, overheard_fit
from beliefwire.jobs.track.records import float_leader
from beliefwire.jobs.track.settings import Box
from beliefwire.jobs.track.steps import held_in_turn, leading_messages, sent_messages
from beliefwire.reference.widening import Widening
from bw_shared.track.belief import parse_belief

_TIME = attrgetter("time_s")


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
