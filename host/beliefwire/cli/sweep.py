"""`beliefwire sweep`."""

import sys
from contextlib import closing
from itertools import product
from pathlib import Path

import click

from beliefwire.api.codec import METHODS
from beliefwire.cli.lists import list_option
from beliefwire.cli.options import one_of, recording_argument, runtime_option, step_option
from beliefwire.cli.tables import print_table
from beliefwire.errors import InputError
from beliefwire.formats.configuration.radios import RADIO_KINDS
from beliefwire.formats.recording import load_tracking_recording
from beliefwire.jobs.track.collected import model_and_radio
from beliefwire.jobs.track.limits import check_size
from beliefwire.jobs.track.sweep.results import count_misfits, describe_misfits, write_results
from beliefwire.jobs.track.sweep.store import Store
from beliefwire.jobs.track.sweep.study import Case, Study
from beliefwire.jobs.track.sweep.workers import on_cluster, on_cores
from beliefwire.progress import with_progress

MAX_REPLAYS = 10_000


@click.command()
@recording_argument
@click.option(
    "--model", type=click.Path(path_type=Path), help="[default: a collected run's own, or a general model]"
)
@list_option("--bits", "budgets", click.INT, "96,128,200,320,512", "The budgets.")
@list_option("--method", "methods", one_of(*METHODS), ",".join(METHODS), "The codecs.")
@list_option(
    "--loss", "losses", click.FloatRange(0, 1, max_open=True), "0", "Chances that a mote misses a frame."
)
@click.option("--seeds", type=click.IntRange(1), default=5, help="Replays of each setting, from seed 0.")
@click.option("--radio", type=one_of(*RADIO_KINDS), help="[default: a collected run's own, or espnow]")
@step_option
@runtime_option
@click.option("--jobs", type=click.IntRange(1, 1024), help="Replays at once.  [default: one for each core]")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on, such as tcp://HOST:8786.")
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new folder, or a sweep to resume."
)
def sweep(
    recording: Path,
    model: Path | None,
    budgets: list[int],
    methods: list[str],
    losses: list[float],
    seeds: int,
    radio: str | None,
    step_ms: int,
    runtime: str | None,
    jobs: int | None,
    cluster: str | None,
    out: Path,
) -> None:
    """Replay RECORDING, or a collected run, into a curve of error against bits."""
    if cluster is not None and (jobs or not cluster.strip()):
        raise InputError("--cluster takes a scheduler's address, and no --jobs: the cluster decides that.")
    if (count := len(methods) * len(losses) * len(budgets) * seeds) > MAX_REPLAYS:
        raise InputError(f"That is {count:,} replays, and the limit for one sweep is {MAX_REPLAYS:,}.")
    cases = [Case(*each) for each in product(methods, losses, budgets, range(seeds))]
    study = _study(recording, model, radio, step_ms, runtime)
    study.check(cases)
    identity = study.identity()
    store = Store(out, identity)
    waiting = [case for case in cases if case not in store.scores]
    click.echo(f"{count:,} replay(s), {count - len(waiting):,} of them done already.", err=True)
    if waiting:
        code = identity["code"]
        work = on_cluster(study, waiting, code, cluster) if cluster else on_cores(study, waiting, code, jobs)
        with closing(work):
            for case, scores in with_progress(work, "Sweeping", len(waiting)):
                store.add(case, scores)
    scored = {case: store.scores[case] for case in cases}
    header, *rows = write_results(study, scored, out)
    print_table(header, rows)
    click.echo(f"Report: {out / 'report.html'}\n{describe_misfits(scored)}")
    if count_misfits(scored) == count:  # so the cause is no budget or loss
        sys.exit(1)


def _study(folder: Path, path: Path | None, kind: str | None, step_ms: int, runtime: str | None) -> Study:
    recording = load_tracking_recording(folder)
    check_size(recording)
    model, radio, words = model_and_radio(recording, path, kind)
    click.echo(words, err=True)
    return Study(recording, model, radio, step_ms, runtime)
