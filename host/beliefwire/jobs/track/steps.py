"""The steps that a run's motes logged, in metres and on the run's time line."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefwire.formats.runs.run import Entry, Run
from beliefwire.jobs.track.settings import Box
from beliefwire.reference.widening import Widening
from bw_shared.mixture import GRID_BITS
from bw_shared.track.belief import Belief, parse_belief, replaces
from bw_shared.track.turns import keep_ms

Bounds = list[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class Message:
    """A belief that was sent, with its sender's own decoding of x and y."""

    entry: Entry
    belief: Belief
    bounds: Bounds
    mean_m: NDArray[np.float64]
    covariance_m2: NDArray[np.float64]
    """As it is reported, which is widened if the model says so."""

    @property
    def time_s(self) -> float:
        return self.entry.time_s


def sent_messages(run: Run) -> list[Message]:
    messages = []
    for entry in run.entries("step"):
        *_, frame, estimate = entry.record.fields
        if belief := frame and parse_belief(frame):
            *mean, deviation_x, deviation_y, correlation = estimate
            box = Box(run.manifest.job_settings["box_centre_m"], entry.config["track"]["box_bits"])
            bounds = box.bounds(len(mean))
            unit_m = (bounds[0][1] - bounds[0][0]) / 2**GRID_BITS
            shared = deviation_x * deviation_y * np.clip(correlation / 2**20, -0.999999, 0.999999)
            covariance_m2 = unit_m**2 * np.array([[deviation_x**2, shared], [shared, deviation_y**2]])
            mean_m = np.array([low for low, _ in bounds[:2]]) + unit_m * np.array(mean[:2])
            reported_m2 = Widening.of(entry.config["track"]).reported(covariance_m2)
            messages.append(Message(entry, belief, bounds, mean_m, reported_m2))
    return messages


def leading_messages(messages: list[Message]) -> list[Message]:
    """The beliefs that a listener who heard every frame would hold in turn."""
    offers = [(each.time_s, each.belief, each.entry.config) for each in messages]
    return [messages[index] for index in held_in_turn(offers)]


def held_in_turn(offers: list[tuple[float, Belief, dict[str, Any]]]) -> list[int]:
    """Which of these a mote would adopt, one for each instant. Each is a time, a belief and its settings."""
    held: list[int] = []
    for index, (time_s, belief, config) in enumerate(offers):
        if held:
            held_s, held_belief, _ = offers[held[-1]]
            age_ms = round(1000 * (time_s - held_s))
            if not replaces(belief, held_belief, age_ms, keep_ms(config)):
                continue
            if age_ms == 0:
                held.pop()
        held.append(index)
    return held
