"""Turns whatever a collection holds so far into a run. It can be done again at any time."""

from dataclasses import dataclass

from beliefwire.collecting.account import describe
from beliefwire.collecting.clocks import Alignment, align
from beliefwire.collecting.collection import Collection
from beliefwire.collecting.recording import write_recording
from beliefwire.collecting.sorting import Sorted, sort_logs
from beliefwire.collecting.truth import Placing, place_path
from beliefwire.collecting.verdict import Verdict, judge
from beliefwire.errors import InputError
from beliefwire.runs.logs import merge_copies
from beliefwire.runs.manifest import Manifest, MoteEntry, log_path, save_manifest
from beliefwire.runs.results import write_run_results
from beliefwire.runs.run import Run
from beliefwire.storage import write_durably
from beliefwire.usb.clock import host_clock


@dataclass(frozen=True)
class Finished:
    lines: list[str]
    """What the run holds and lacks, for the terminal."""
    placing: Placing
    verdict: Verdict


def finish(collection: Collection) -> Finished:
    with collection.lock():
        found = sort_logs(collection)
        run, alignment = _write_run(collection, found)
        placing, no_results = place_path(collection, run), None
        lines = [*describe(collection, run, found, alignment), *placing.lines]
        try:
            lines += str(write_run_results(run)).splitlines()
        except InputError as error:
            no_results = str(error)
        verdict = judge(collection, run, alignment, placing, no_results)
    return Finished([*lines, *verdict.lines()], placing, verdict)


def _write_run(collection: Collection, found: Sorted) -> tuple[Run, Alignment]:
    setup, folder = collection.setup, collection.folder
    (folder / "logs").mkdir(exist_ok=True)
    copies: dict[int, dict[str, bytes]] = {mote.number: {} for mote in setup.motes}
    for mote in setup.motes:
        for suffix, logs in (("log", found.consoles), ("flash.log", found.flashes)):
            file = log_path(mote.number, mote.name, suffix)
            if mote.number in logs:
                copies[mote.number][file] = bytes(logs[mote.number])
                write_durably(folder / file, copies[mote.number][file])
            else:
                (folder / file).unlink(missing_ok=True)
    numbers = collection.showing_progress(list(copies), "Merging")
    merged = {number: merge_copies(copies[number], number) for number in numbers}
    records = (record for log in merged.values() for record in log.records)
    alignment = align(records, found.arrivals, host_clock().utc_s())
    motes = [
        MoteEntry(
            number=mote.number,
            name=mote.name,
            position_m=mote.position_m,
            logs=list(copies[mote.number]),
            clocks={
                boot: clock for (number, boot), clock in alignment.clocks.items() if number == mote.number
            },
        )
        for mote in setup.motes
    ]
    manifest = Manifest(
        job=setup.job,
        title=setup.run or setup.title,
        source="virtual boards" if setup.virtual else "boards",
        motes=motes,
        job_settings=setup.job_settings,
        origin=setup.origin,
    )
    save_manifest(manifest, folder)
    run = Run(folder, manifest, merged)
    write_recording(run, setup)
    return run, alignment
