"""Tells what happened, in one run or in many."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from beliefwire.rehearsal.campaign.checks import CHECKS
from beliefwire.rehearsal.campaign.handoff import hops, recovery_us, rivalries
from beliefwire.rehearsal.campaign.scenario import Scenario
from beliefwire.rehearsal.campaign.trace import Trace
from beliefwire.storage import write_durably


class Tally:
    def __init__(self) -> None:
        self.failures: Counter[str] = Counter()
        self._runs = 0
        self._faults: Counter[str] = Counter()
        self._recoveries_s: dict[str, list[float]] = defaultdict(list)

    def add(self, scenario: Scenario, trace: Trace, failed_checks: list[str]) -> None:
        self._runs += 1
        self.failures.update(failed_checks)
        self._faults.update(kind for _, kind, _ in trace.struck)
        self._faults["two leaders at once"] += rivalries(trace.frames)
        if recovered_us := recovery_us(trace.frames, trace.survivors, trace.calm_us):
            self._recoveries_s[scenario.band.name].append((recovered_us - trace.calm_us) / 1e6)

    def lines(self) -> Iterator[str]:
        yield f"Faults in {self._runs} emulated {'run' if self._runs == 1 else 'runs'}"
        yield from (f"  {kind:<26}{count:>7}" for kind, count in sorted(self._faults.items()))
        yield "Seconds from the last fault until every anchor has had its say and heard the others"
        for band, times_s in sorted(self._recoveries_s.items()):
            yield f"  {band:<26}{median(times_s):>7.1f} median, {max(times_s):.1f} at most"
        yield "Runs that failed a check"
        yield from (f"  {name:<26}{self.failures[name]:>7}" for name in CHECKS)


def timeline(scenario: Scenario, trace: Trace) -> Iterator[str]:
    details = {event[:3]: event for event in scenario.events}
    entries = [(trace.calm_us, "the faults are over")]
    for time_us, kind, mote in trace.struck:
        event = details[time_us, kind, mote]
        if kind in ("burst loss", "partition"):
            links = ", ".join(
                f"{lost}% from {senders} to {hearers}" for senders, hearers, lost in event.detail
            )
            entries.append((time_us, f"{kind} for {event.duration_us / 1e6:.1f} s: {links}"))
        elif kind in ("forgery", "replay", "dead leader"):
            entries.append((time_us, kind))
        else:
            entries.append((time_us, f"mote {mote}: {event.detail if kind == 'radio fault' else kind}"))
    for mote, seen in trace.motes.items():
        entries += [(life.printed[0][0], f"mote {mote} is up") for life in seen.lives if life.printed]
        entries += [(life.end_us, f"mote {mote} is down ({life.ending})") for life in seen.lives]
    for hop in hops(trace.frames):
        entries.append((hop.end_us, f"mote {hop.sender} leads, at hop {hop.number}, after mote {hop.parent}"))
    yield f"Seed {scenario.seed}: {scenario.band.name}, with anchors {scenario.anchors}"
    yield from (f"{time_us / 1e6:9.3f} s  {text}" for time_us, text in sorted(entries))


def write_logs(trace: Trace, folder: Path) -> None:
    for mote, seen in trace.motes.items():
        printed = "".join(line for life in seen.lives for _, line in life.printed)
        write_durably(folder / f"{mote}-console.log", printed.encode())
        write_durably(folder / f"{mote}-flash.log", seen.stored_log.encode())
