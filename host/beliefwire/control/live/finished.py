"""A finished run, as the page would have shown it at any moment."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import replace
from operator import attrgetter

import numpy as np

from beliefwire.control.live.picture import TRAIL_S, Data, Held, belief_picture, fit_picture, mote_row
from beliefwire.control.watch import Contact, Watch
from beliefwire.errors import InputError
from beliefwire.formats.runs.run import Run
from beliefwire.formats.runs.truth import load_truth
from beliefwire.jobs.track.fit.of_run import judge_run
from beliefwire.jobs.track.steps import leading_messages, sent_messages
from beliefwire.reference.widening import Widening

_TIME = attrgetter("time_s")
_SLIDER_ROUNDING_S = 0.001


class Finished:
    """The beliefs are those that the motes logged, whether or not a gateway heard them."""

    def __init__(self, run: Run) -> None:
        work = run.entries("reading", "step")
        if not work:
            raise InputError(f"{run.folder} holds no readings yet. Collect the anchors' logs first.")
        self._manifest = run.manifest
        self._filled_s = {entry.mote.number: entry.time_s for entry in reversed(run.entries("log_full"))}
        self._span_s = work[0].time_s, work[-1].time_s
        self._truth = load_truth(run.folder)
        messages = sent_messages(run) if run.manifest.job == "track" else []
        leading = leading_messages(messages)
        self._fit = fit_picture(judge_run(run, leading)) if run.manifest.job == "track" else None
        self._track = [
            Held(each.time_s, each.belief, tuple(each.bounds), Widening.of(each.entry.config["track"]))
            for each in leading
        ]
        self._contacts: dict[int, list[Contact]] = {mote.number: [] for mote in run.manifest.motes}
        if not self._follow_gateway(run):
            for message in messages:
                self._contacts[message.entry.mote.number].append(Contact(message.time_s))

    def picture(self, time_s: float | None) -> Data:
        """By default, at the first belief."""
        if time_s is None:
            time_s = self._track[0].time_s + _SLIDER_ROUNDING_S if self._track else self._span_s[0]
        now_s = float(np.clip(time_s, *self._span_s))
        end = bisect_right(self._track, now_s, key=_TIME)
        start = bisect_left(self._track, self._track[end - 1].time_s - TRAIL_S, key=_TIME) if end else 0
        is_known = self._truth is not None and self._truth.covers(now_s)
        return {
            "title": self._manifest.title,
            "state": f"Finished run ({self._manifest.source})",
            "is_amiss": False,
            "fit": self._fit,
            "time_s": now_s,
            "span_s": self._span_s,
            "motes": [
                mote_row(
                    mote.number,
                    mote.name,
                    mote.position_m,
                    self._contact(mote.number, now_s),
                    now_s,
                    marks=["log full"] if self._filled_s.get(mote.number, math.inf) <= now_s else [],
                )
                for mote in self._manifest.motes
            ],
            "belief": belief_picture(self._track[start:end], now_s),
            "truth_m": self._truth.at(now_s)[:2].tolist() if self._truth and is_known else None,
            "alerts": [],
        }

    def order(self, command: str, name: str) -> None:
        raise InputError("A finished run takes no commands.")

    def _contact(self, number: int, now_s: float) -> Contact:
        history = self._contacts[number]
        count = bisect_right(history, now_s, key=lambda contact: contact.utc_s or 0)
        return history[count - 1] if count else Contact()

    def _follow_gateway(self, run: Run) -> bool:
        boots = [entry for entry in run.entries("boot") if entry.config.get("role") == "gateway"]
        if not boots:
            return False
        gateway, watch = boots[0].mote, Watch(self._contacts, boots[0].config["radio"]["duty_ppm"])
        for record in run.logs[gateway.number].records:
            if clock := gateway.clocks.get(record.boot):
                watch.feed(record, utc_s := clock.time_s(record.time_ms))
                for number, contact in watch.contacts.items():
                    if contact.utc_s == utc_s:
                        self._contacts[number].append(replace(contact))
        return True
