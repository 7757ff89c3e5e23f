"""All that a run on boards put on the air: what its gateway logged, and what the motes counted besides."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from beliefwire.formats.runs.boots import BootLog, boots_of, frame_of
from beliefwire.formats.runs.extent import Extent
from beliefwire.formats.runs.run import Run
from bw_shared.airtime import airtime_us
from bw_shared.frames import ANSWER, BEACON, COMMAND, HEADER_BYTES, HELLO, STATUS, frame_kind

JOB = "The job's frames"
UNHEARD = "Anchors' frames that no gateway heard (estimated)"
_COMMANDS = "Commands and answers"
_LABELS = {BEACON: "Beacon", STATUS: "Status", COMMAND: _COMMANDS, ANSWER: _COMMANDS, HELLO: "Hellos"}


@dataclass
class Use:
    frames: float = 0
    airtime_s: float = 0

    def add(self, frames: float, each_us: float) -> None:
        self.frames += frames
        self.airtime_s += frames * each_us / 1e6


def air_use(run: Run, extent: Extent) -> dict[str, Use]:
    """By kind of frame, from the first mote's start to the last one's stop."""
    uses = {label: Use() for label in (JOB, *_LABELS.values(), UNHEARD)}
    heard: defaultdict[int, list[tuple[float, int]]] = defaultdict(list)
    for time_s, frame, length_us in _logged_frames(run, extent):
        uses[_LABELS.get(frame_kind(frame), JOB)].add(1, length_us)
        heard[frame[0]].append((time_s, length_us))
    for mote in run.manifest.motes:
        own = heard[mote.number]
        for boot in boots_of(run, mote):
            if boot.is_working and (count := _unheard(boot, [time_s for time_s, _ in own])):
                radio = boot.config["radio"]
                if boot.config.get("role") == "beacon":
                    uses[_LABELS[BEACON]].add(count, airtime_us(radio, HEADER_BYTES))
                else:
                    lengths_us = [each for _, each in own] or [airtime_us(radio, radio["max_frame_bytes"])]
                    uses[UNHEARD].add(count, fmean(lengths_us))
    return uses


def _logged_frames(run: Run, extent: Extent) -> Iterator[tuple[float, bytes, int]]:
    """Each once, however many gateways heard it, with its time and airtime."""
    seen = set()
    entries = run.entries("heard", "command")
    commanders = {entry.mote.number for entry in entries if entry.record.kind == "command"}
    radio = next(entry.config["radio"] for entry in reversed(run.entries("boot")))
    for entry in entries:
        if extent.open_s <= entry.time_s <= extent.close_s and (frame := frame_of(entry.record)):
            if entry.record.kind == "heard":
                key = tuple(entry.record.fields[:2])
                if key in seen or (frame[0] in commanders and frame_kind(frame) == COMMAND):
                    continue
                seen.add(key)
            yield entry.time_s, frame, airtime_us(radio, len(frame))


def _unheard(boot: BootLog, heard_s: list[float]) -> float:
    """By the count in its last status, and at the same rate from then on."""
    for record in reversed(boot.records):
        match record.kind, record.fields:
            case "status", [{"sent": int(sent)}] if record.time_ms:
                heard = bisect_right(heard_s, boot.time_s(record)) - bisect_right(heard_s, boot.start_s)
                return max(sent - heard, 0) * boot.records[-1].time_ms / record.time_ms
    return 0
