"""Draws a network, and what befalls it, from a seed."""

import json
import math
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, NamedTuple

import numpy as np

from beliefwire.formats.boards.catalogue import list_boards
from beliefwire.formats.configuration import key_file, mote_config
from beliefwire.formats.model import default_model
from beliefwire.jobs.track.settings import Box, track_settings
from bw_shared.seal import first_counter
from bw_shared.track.belief import BELIEF_HEADER_BYTES

_FLASHED_UNIX_S = 1_800_000_000
_BITS, _PARTICLES = 96, 64  # small, since these runs are not about accuracy
_STORM_BEATS = 16
_SITE_RADIUS_M = 6.0
_RADIO_FAULTS = ("deaf", "no_mem", "busy", "send_fails", "send_hangs")


class Band(NamedTuple):
    """The limits are stated here again, so that a mistake in the motes' own table shows."""

    name: str
    radio: dict[str, Any]
    duty: float
    dwell_s: float
    beat_ms: int  # about the time between one mote's readings


def _lora(region: str, freq_khz: int, sf: int, bandwidth_khz: int) -> dict[str, Any]:
    channel = {"region": region, "freq_khz": freq_khz, "sf": sf, "bandwidth_khz": bandwidth_khz}
    return {"kind": "lora", "coding_rate": 5, "preamble": 8, "power_dbm": 14} | channel


BANDS = (
    Band("ESP-NOW", {"kind": "espnow", "channel": 6}, 1, math.inf, 700),
    Band("EU868 at 10%", _lora("EU868", 869_525, 7, 125), 0.1, math.inf, 1000),
    Band("EU868 at 1%", _lora("EU868", 868_100, 7, 125), 0.01, math.inf, 5000),
    Band("US915", _lora("US915", 915_000, 8, 500), 1, math.inf, 1000),
    Band("AS923", _lora("AS923", 923_200, 7, 125), 0.01, 0.4, 5000),
)


class Event(NamedTuple):
    time_us: int
    kind: str
    mote: int
    duration_us: int
    detail: Any


@dataclass(frozen=True)
class Scenario:
    seed: int
    band: Band
    key: bytes
    anchors: list[int]
    misconfigured: int | None
    """A mote whose frames would break the dwell limit."""
    specs: list[dict[str, Any]]
    events: list[Event]


def draw_scenario(seed: int) -> Scenario:
    rng = Random(seed)
    band, key = BANDS[seed % len(BANDS)], rng.randbytes(16)
    configs, positions_m = _draw_configs(rng, seed, band)
    anchors = [config["mote"] for config in configs if config["job"]]
    specs = [
        {
            "mote": config["mote"],
            "wiring": config["board"],
            "files": _files(config, key, 0),
            "position_m": positions_m[(config["mote"] - 1) % len(anchors)],
            "start_us": rng.choice((0, rng.randrange(2_000_000))),
            "step_us": rng.choice((5_000, 50_000, 250_000)),
            "drift_ppm": rng.randint(-100, 100),
            "ticks_offset_ms": rng.choice((0, 2**30 - rng.randrange(10_000))),
        }
        for config in configs
    ]
    misconfigured = len(configs) if band.dwell_s < math.inf else None
    events = _draw_events(rng, band, configs[: len(configs) - bool(misconfigured)], key)
    return Scenario(seed, band, key, anchors, misconfigured, specs, events)


def _draw_configs(rng: Random, seed: int, band: Band) -> tuple[list[dict[str, Any]], list[list[float]]]:
    """The anchors come first. The next mote is the beacon that they hear, or a gateway if they have UWB."""
    count, by_signal = rng.choice((3, 4)), rng.random() < 0.5
    angles = 2 * np.pi * np.arange(count) / count
    positions_m = _SITE_RADIUS_M * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    model = default_model("rssi" if by_signal else "range")
    box = Box.around(positions_m, model.reach_m)
    tables = track_settings(model, [""] * count, positions_m, box, _BITS, "compact")
    radio = band.radio | {"max_frame_bytes": BELIEF_HEADER_BYTES + _BITS // 8, "duty_ppm": None}
    uwb = {"kind": "ryuw122", "tx": 17, "rx": 16, "peer": "TARGET01", "period_ms": band.beat_ms}
    sensor = {"kind": "beacon_rssi", "beacon": count + 1} if by_signal else uwb
    anchor: dict[str, Any] = {"role": "anchor", "sensor": sensor}
    motes = [(table | {"particles": _PARTICLES}, anchor) for table in tables]
    motes.append(({}, {"role": "beacon" if by_signal else "gateway", "beacon_ms": band.beat_ms}))
    if band.dwell_s < math.inf:
        motes.append(({}, {"role": "beacon", "radio": radio | {"sf": 11, "max_frame_bytes": 2}}))
    wirings = [wiring for wiring in _wirings() if radio["kind"] == "espnow" or wiring.get("lora")]
    configs = [
        mote_config(number, len(motes), seed, None, radio, "track", table or None)
        | {"board": rng.choice(wirings)}
        | own
        for number, (table, own) in enumerate(motes, 1)
    ]
    return configs, positions_m[:, :2].tolist()


def _draw_events(rng: Random, band: Band, configs: list[dict[str, Any]], key: bytes) -> list[Event]:
    beat_us, motes = 1000 * band.beat_ms, [config["mote"] for config in configs]
    counts = {
        "burst loss": rng.randint(1, 4),
        "partition": rng.randint(1, 2),
        "power cut": rng.randint(0, 2),
        "power cut while writing": rng.randint(1, 3),
        "reboot": rng.randint(0, 2),
        "reflash": rng.randint(0, 1),
        "crash": rng.randint(0, 1),
        "dead leader": rng.randint(0, 1),
        "radio fault": rng.randint(0, 2),
        "forgery": 10,
        "replay": 10,
    }
    events = [Event(0, "burst loss", 0, _STORM_BEATS * beat_us, [[motes, motes, rng.randint(0, 30)]])]
    for kind in (kind for kind, count in counts.items() for _ in range(count)):
        time_us = rng.randrange(2 * beat_us, (_STORM_BEATS - 2) * beat_us)
        duration_us = rng.choice((0, rng.randrange(3 * beat_us)))
        mote = rng.choice(motes[:-1] if kind == "dead leader" else motes)
        some = rng.sample(motes, rng.randrange(1, len(motes)))
        others = [each for each in motes if each not in some]
        detail: Any = None
        if kind == "burst loss":
            duration_us, detail = rng.randrange(3 * beat_us), [[motes, some, rng.randint(50, 100)]]
        elif kind == "partition":  # perhaps in one direction only
            duration_us = rng.randrange(2 * beat_us, 8 * beat_us)
            detail = [[some, others, 100], [others, some, 100]][: rng.choice((1, 2, 2))]
        elif kind == "power cut":
            detail = rng.randrange(500_000)
        elif kind == "power cut while writing":
            detail = rng.randint(1, 20)
        elif kind == "reflash":
            duration_us, detail = 1_000_000, _files(configs[mote - 1], key, time_us)
        elif kind == "radio fault":
            detail = rng.choice(_RADIO_FAULTS)
        events.append(Event(time_us, kind, mote, duration_us, detail))
    return sorted(events, key=lambda event: event.time_us)


def _files(config: dict[str, Any], key: bytes, time_us: int) -> dict[str, str]:
    counter = first_counter(_FLASHED_UNIX_S + time_us // 1_000_000)
    return {"config.json": json.dumps(config), "key.json": key_file(key, counter)}


@cache
def _wirings() -> list[dict[str, Any]]:
    return [board.table() for board in list_boards()]
