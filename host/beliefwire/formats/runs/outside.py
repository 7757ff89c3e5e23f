"""Takes out of a collected run's logs what is not the run's own.

A gateway's boot outlasts runs, and logs every frame of each. A mote that misses Stop works on into the next.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from beliefwire.formats.runs.boots import BootLog, boots_of, frame_of, overheard_standings, standing_in
from beliefwire.formats.runs.extent import Extent, find_extent
from beliefwire.formats.runs.logs import merge_copies
from beliefwire.formats.runs.manifest import MoteEntry
from beliefwire.formats.runs.records import Record, edit_records
from beliefwire.formats.runs.run import Run
from bw_shared.control.protocol import run_tag
from bw_shared.frames import ANSWER, COMMAND, HEADER_BYTES, STATUS, frame_kind

Copies = dict[int, dict[str, bytes]]
"""By mote number, the copies of its log by file name."""
Edit = Callable[[Record], Record | None]
"""Gives what is to stand in a record's place, if anything."""


def for_results(run: Run, extent: Extent, mote: MoteEntry) -> Edit:
    """Leaves out work done after Stop, and other runs' frames of the job. The rest helps to find faults."""
    open_s = extent.open_s if extent.name else -math.inf
    close_s = extent.close_s if extent.is_stopped else math.inf
    boots = {boot.records[0].boot: boot for boot in boots_of(run, mote)}
    later = _later_work(boots, close_s)

    def edit(record: Record) -> Record | None:
        if record.boot in later:
            return None
        boot = boots.get(record.boot)
        if boot is None or open_s <= (time_s := boot.time_s(record)) <= close_s:
            return record
        if boot.is_working:
            return record if time_s <= close_s else None
        return _without_frame(record) if 0 < frame_kind(frame_of(record)) < COMMAND else record

    return edit


def for_strangers(run: Run, extent: Extent, mote: MoteEntry) -> Edit:
    """Leaves only what happened during the run, and nothing that could tell of another."""
    boots = {boot.records[0].boot: boot for boot in boots_of(run, mote)}
    working = [number for number, boot in boots.items() if boot.is_working]
    # Its first record shows that the mote took Stop.
    has_stopped = extent.stops_s.get(mote.number, math.inf) <= extent.close_s
    stopped = min(number for number in boots if number > max(working)) if has_stopped else None
    joined_s = _joined_s(run, extent) if any(boot.is_gateway for boot in boots.values()) else {}
    later = _later_work(boots, extent.close_s)

    def edit(record: Record) -> Record | None:
        if not (boot := boots.get(record.boot)) or record.boot in later:
            return None
        time_s = boot.time_s(record)
        if record.kind == "boot":
            record = _without_mac(record)
        if boot.is_working:
            return record if time_s <= extent.close_s else None
        if record.kind == "boot":
            is_during = boot.start_s <= extent.close_s and boot.end_s >= extent.open_s
            return record if is_during or record.boot == stopped else None
        if not extent.open_s <= time_s <= extent.close_s:
            return None
        if not (frame := frame_of(record)):
            return record
        if frame_kind(frame) in (COMMAND, ANSWER, STATUS):
            return replace(record, fields=[*record.fields[:-1], _harmless(frame, extent)])
        return record if time_s >= joined_s.get(frame[0], math.inf) else _without_frame(record)

    return edit


def edited(
    run: Run, copies: Mapping[int, Mapping[str, bytes]], rule: Callable[[Run, Extent, MoteEntry], Edit]
) -> tuple[Run, Copies]:
    """The run and its logs' bytes under `for_results` or `for_strangers`."""
    extent = find_extent(run)
    logs, motes, kept = dict(run.logs), [], {number: dict(files) for number, files in copies.items()}
    for mote in run.manifest.motes:
        if extent:
            edit = rule(run, extent, mote)
            if any(edit(record) is not record for record in logs[mote.number].records):
                files = {file: edit_records(data, edit) for file, data in copies[mote.number].items()}
                kept[mote.number], logs[mote.number] = files, merge_copies(files, mote.number)
            boots = {record.boot for record in logs[mote.number].records}
            clocks = {boot: clock for boot, clock in mote.clocks.items() if boot in boots}
            mote = mote.model_copy(update={"clocks": clocks})
        motes.append(mote)
    return Run(run.folder, run.manifest.model_copy(update={"motes": motes}), logs), kept


def own_part(run: Run) -> Run:
    """As `collect` makes it today, whichever release stored it."""
    if not (extent := find_extent(run)):
        return run
    logs = {}
    for mote in run.manifest.motes:
        log, edit = run.logs[mote.number], for_results(run, extent, mote)
        logs[mote.number] = replace(log, records=list(filter(None, map(edit, log.records))))
    return replace(run, logs=logs)


def _later_work(boots: Mapping[int, BootLog], close_s: float) -> set[int]:
    """By their numbers, since a boot without UTC is placed before all others, whenever it was."""
    closing = min((number for number, boot in boots.items() if boot.end_s > close_s), default=math.inf)
    return {number for number, boot in boots.items() if number > closing and boot.is_working}


def _without_frame(record: Record) -> Record:
    """As any other mote would log having heard it."""
    return replace(record, fields=record.fields[:-1])


def _without_mac(boot: Record) -> Record:
    """It would tie this run to every other on the same board."""
    match boot.fields:
        case [config, {"mac": _, **platform}]:
            return replace(boot, fields=[config, platform])
    return boot


def _harmless(frame: bytes, extent: Extent) -> bytes:
    """Commands and answers may carry another run's name or survey. Their lengths stay, for the airtime."""
    if (standing := standing_in(frame)) and standing.run_tag == run_tag(extent.name):
        return frame
    return frame[:HEADER_BYTES].ljust(len(frame), b"\0")


def _joined_s(run: Run, extent: Extent) -> dict[int, float]:
    """From when each mote's frames are surely this run's: by its own log, or else by its status."""
    heard = [pair for pair in overheard_standings(run) if extent.open_s <= pair[0] <= extent.close_s]
    joined_s = dict(extent.starts_s)
    for time_s, standing in heard:
        if standing.run_tag == run_tag(extent.name):
            joined_s.setdefault(standing.mote, time_s)
    if not extent.name:  # only motes in a named run say so unasked
        for number in run.logs.keys() - {standing.mote for _, standing in heard}:
            joined_s.setdefault(number, extent.open_s)
    return joined_s
