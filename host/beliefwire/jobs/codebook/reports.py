"""Decodes the indices that motes reported, from their own logs and from a gateway's."""

from collections import defaultdict
from dataclasses import dataclass

from beliefwire.api.mixture import Floats
from beliefwire.formats.runs.boots import frame_of
from beliefwire.formats.runs.manifest import MoteEntry
from beliefwire.formats.runs.run import Entry, Run
from beliefwire.jobs.codebook.rounds import Version
from beliefwire.reference.codebook.messages import decode_report
from bw_shared.codebook.wire import NAME_AT, PARENT_AT, REPORT
from bw_shared.frames import frame_kind

_SAME_FRAME_S = 5.0  # how far two logs' clocks may disagree


@dataclass(frozen=True)
class Batch:
    mote: MoteEntry
    entry: Entry
    frame: bytes
    version: Version
    times_s: Floats
    indices: list[int]


def read_batches(run: Run, versions: list[Version]) -> tuple[list[Batch], list[tuple[Entry, str]]]:
    """Those that can be decoded, in time order, and the reason for each that cannot."""
    motes = {mote.number: mote for mote in run.manifest.motes}
    by_name = {version.name: version for version in versions}
    batches, undecodable = [], []
    for entry, frame in _report_frames(run):
        version = by_name.get(frame[NAME_AT:PARENT_AT])
        if version is None or frame[0] not in motes:
            undecodable.append((entry, ""))
            continue
        try:
            report = decode_report(frame, version.size)
            if max(report.indices) >= len(version.points.scores):
                raise ValueError("an index is past the codebook's end")
        except ValueError as error:
            undecodable.append((entry, str(error)))
            continue
        times_s = entry.time_s - report.ages_ms / 1000
        batches.append(Batch(motes[frame[0]], entry, frame, version, times_s, report.indices))
    return batches, undecodable


def _report_frames(run: Run) -> list[tuple[Entry, bytes]]:
    found = [(entry, entry.record.fields[0]) for entry in run.entries("report")]
    known_s = defaultdict(list)
    for entry, frame in found:
        known_s[frame].append(entry.time_s)
    for entry in run.entries("heard"):
        frame = frame_of(entry.record)
        is_new = all(abs(time_s - entry.time_s) > _SAME_FRAME_S for time_s in known_s[frame])
        if frame_kind(frame) == REPORT and is_new:
            known_s[frame].append(entry.time_s)
            found.append((entry, frame))
    return sorted(found, key=lambda pair: pair[0].time_s)
