"""`beliefwire faults`."""

import sys
from pathlib import Path

import click

from beliefwire.cli.options import one_of
from beliefwire.formats.runs.folder import claim_folder
from beliefwire.progress import with_progress
from beliefwire.rehearsal.campaign.account import Tally, timeline, write_logs
from beliefwire.rehearsal.campaign.checks import complaints
from beliefwire.rehearsal.campaign.jobs import JOBS
from beliefwire.rehearsal.campaign.scenario import draw_scenario
from beliefwire.rehearsal.campaign.storm import play
from beliefwire.runtimes import WorkerError
from beliefwire.virtual.rack import open_rack

_SEED = click.IntRange(0, 2**32 - 1)


@click.command()
@click.option("--job", type=one_of(*JOBS), help="Only this job.  [default: all]")
@click.option("--runs", type=click.IntRange(1, 10**6), default=20, help="How many seeds to try for each job.")
@click.option("--first-seed", type=_SEED, default=0, help="Where the seeds start.")
@click.option("--seed", type=_SEED, help="Replay only this seed, and print its time line.")
@click.option("--out", type=click.Path(path_type=Path), help="With --seed: a new folder for the motes' logs.")
def faults(job: str | None, runs: int, first_seed: int, seed: int | None, out: Path | None) -> None:
    """Run the flashed firmware through lost frames, power cuts, partitions and forgeries, and check it."""
    if out and seed is None:
        raise click.UsageError("--out keeps the logs of one run, so it needs --seed.")
    if out:
        claim_folder(out)
    seeds = range(first_seed, first_seed + runs) if seed is None else range(seed, seed + 1)
    passes = [_try(name, seeds, seed is not None, out) for name in ([job] if job else JOBS)]
    if not all(passes):
        sys.exit(1)


def _try(job: str, seeds: range, tells_story: bool, out: Path | None) -> bool:
    tally = Tally()
    with open_rack(job) as rack:
        for seed in seeds if tells_story else with_progress(seeds, f"Runs of {job}", len(seeds)):
            scenario = draw_scenario(JOBS[job], seed)
            remedy = f"Replay it with: beliefwire faults --seed {seed} --job {job}"
            try:
                trace = play(rack, scenario)
            except WorkerError as error:
                raise click.ClickException(f"{error}\n{remedy}") from error
            found = complaints(scenario, trace)
            tally.add(scenario, trace, found)
            if tells_story:
                click.echo("\n".join(timeline(scenario, trace)))
            if out:
                write_logs(trace, out / job)
            for name, texts in found.items():
                if texts:
                    click.echo(f"Seed {seed}, {name}: {texts[0]}. {remedy}")
    click.echo("\n".join(tally.lines(job)))
    return not tally.failures.total()
