"""Plays scenarios on MicroPython."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beliefwire.rehearsal.campaign.handoff import recovery_us
from beliefwire.rehearsal.campaign.scenario import Scenario
from beliefwire.rehearsal.campaign.trace import Acceptance, Frame, Life, MoteTrace, Trace, open_frame
from beliefwire.runtimes import Worker, open_runtime

GUEST = Path(__file__).with_name("program.py")
RECOVERY_BEATS = 100

_FOLDERS = (Path(__file__).parents[2] / "virtual" / "standins", Path(__file__).with_name("guest"))
_HEAP_BYTES = 12 << 20


@contextmanager
def open_rig(guest: Path = GUEST) -> Iterator[Worker]:
    with open_runtime("micropython").start(guest, heap_bytes=_HEAP_BYTES) as worker:
        worker.call("setup", [str(folder) for folder in _FOLDERS])
        yield worker


def play(rig: Worker, scenario: Scenario) -> Trace:
    """Through the faults, and on until the network has recovered or its time is up."""
    rig.call("begin", scenario.seed, scenario.specs, scenario.events)
    beat_us = 1000 * scenario.band.beat_ms
    frames: list[Frame] = []
    survivors = scenario.anchors
    calm_us = None
    now_us = scenario.events[-1].time_us
    while True:
        now_us += beat_us
        news = rig.call("run", now_us, len(frames))
        for sender, start_us, airtime_us, text in news["frames"]:
            sealed = bytes.fromhex(text)
            frames.append(Frame(sender, start_us, airtime_us, sealed, open_frame(scenario.key, sealed)))
        if calm_us is None and (news["over"] or now_us > RECOVERY_BEATS * beat_us):
            calm_us, survivors = now_us, [mote for mote in survivors if mote in news["powered"]]
        if calm_us and (
            recovery_us(frames, survivors, calm_us) or now_us - calm_us >= RECOVERY_BEATS * beat_us
        ):
            break
    motes = {
        mote: MoteTrace(
            [Life(**life) for life in lives],
            stored_log,
            [Acceptance(erasures, *map(bytes.fromhex, texts)) for erasures, *texts in accepted],
        )
        for mote, lives, stored_log, accepted in sorted(rig.call("finish"))
    }
    return Trace(frames, motes, news["struck"], survivors, calm_us, now_us)
