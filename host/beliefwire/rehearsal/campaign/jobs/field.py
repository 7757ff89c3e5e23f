"""The field job under faults, judged by the steps on the consoles. docs/field.md has their fields."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.formats.configuration.features import Feature
from beliefwire.jobs.field.settings import field_settings, frame_bytes
from beliefwire.jobs.field.tree import build_tree
from beliefwire.reference.field.model import Scales
from beliefwire.rehearsal.campaign.scenario import Band, Job, Setup
from beliefwire.rehearsal.campaign.trace import Life, Trace
from bw_shared.field.node import beat_ms
from bw_shared.field.solver import DOWN, UP

_BITS, _PARTICLES = 64, 64
_SCALES_MV = {"centre": 1500, "prior": 4000, "jump": 500, "smooth": 100, "noise": 10}
_JOB_BEATS = 2  # in one of the campaign's, so that a partition can outlast the patience with a host
_BELIEF = -1  # in place of a slot

_Place = tuple[int, int]
"""Where a message belongs: a node, with a child's slot or `_BELIEF`."""


class _Step(NamedTuple):
    time_us: int
    level: int
    sweep: int
    inputs: list[Any]
    taken: dict[_Place, bytes]
    made: dict[_Place, bytes]


def _set_up(rng: Random, band: Band, positions_m: Floats) -> Setup:
    root, features = build_tree(positions_m), [Feature(name="level_mv", decimals=3)]
    scales = Scales(**{key: np.array([value], float) for key, value in _SCALES_MV.items()})
    tables = field_settings(root, positions_m, features, scales, _BITS, "compact")
    radio = band.radio | {"max_frame_bytes": frame_bytes(_BITS), "duty_ppm": round(1e6 * band.duty)}
    period_ms = beat_ms(radio, len(tables) + 1, root.height())
    tables = [table | {"particles": _PARTICLES, "period_ms": period_ms} for table in tables]
    sensor = {"kind": "adc", "inputs": [1], "period_ms": period_ms}
    return Setup(tables, sensor, frame_bytes(_BITS), _JOB_BEATS * period_ms)


def _steps(life: Life) -> Iterator[_Step]:
    for time_us, (sweep, level, _, inputs, result, _) in life.fields("step"):
        path = life.config["field"]["path"]
        node = path[level - 1][0] if level else None  # a leaf has no number, and only logs its belief
        as_belief = {(node, _BELIEF): result} if node else {}
        if sweep == DOWN:
            parent, slot, _ = path[level]
            taken, made = {(parent, slot): inputs[0], (parent, _BELIEF): inputs[1]}, as_belief
        else:
            taken = {(node, slot): message for slot, message in enumerate(inputs)} if node else {}
            made = {tuple(path[level][:2]): result} if level < len(path) else as_belief
        yield _Step(time_us, level, sweep, inputs, taken, made)


def _recovery_us(trace: Trace) -> int | None:
    """When the hosts' last steps form one whole sweep, up from the last readings and down to every leaf."""
    steps: list[_Step] = []
    for mote in trace.survivors:
        life = trace.motes[mote].lives[-1]
        latest = {(step.level, step.sweep): step for step in _steps(life)}
        new_readings = [values for time_us, (values,) in life.fields("reading") if time_us > trace.calm_us]
        if (0, UP) not in latest or new_readings[-1:] != [latest[0, UP].inputs]:
            return None
        top = [0, *(level for _, (level,) in life.fields("hosting"))][-1]
        needed = {(level, sweep) for level in range(top + 1) for sweep in (UP, DOWN)}
        needed.discard((len(life.config["field"]["path"]), DOWN))  # the root's way up gives its belief
        if not latest.keys() >= needed:
            return None
        steps += [latest[key] for key in needed]
    results = [each for step in steps for each in step.made.items()]
    made = dict(results)
    is_whole = all(made.get(place, b"") == message for step in steps for place, message in step.taken.items())
    return max(step.time_us for step in steps) if is_whole and len(made) == len(results) else None


def _misplaced(trace: Trace) -> Iterator[str]:
    steps = [(mote, step) for mote, life in trace.lives() for step in _steps(life)]
    made = {each for _, step in steps for each in step.made.items()}
    for mote, step in steps:
        for place, message in step.taken.items():
            if message and (place, message) not in made:
                yield f"mote {mote} took {message.hex()} for node {place[0]}, where no step had put it"


def _story(trace: Trace) -> Iterator[tuple[int, str]]:
    for mote, time_us, (level,) in trace.fields("hosting"):
        yield time_us, f"mote {mote} hosts up to level {level}"


JOB = Job("field", (3, 5, 6), _set_up, _recovery_us, {"misplaced message": _misplaced}, _story)
