"""`beliefwire faults`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from beliefwire.formats.runs.folder import claim_folder
from beliefwire.progress import with_progress
from beliefwire.rehearsal.campaign.account import Tally, timeline, write_logs
from beliefwire.rehearsal.campaign.checks import complaints
from beliefwire.rehearsal.campaign.rig import open_rig, play
from beliefwire.rehearsal.campaign.scenario import draw_scenario
from beliefwire.runtimes import WorkerError

_SEED = click.IntRange(0, 2**32 - 1)


@click.command()
@click.option("--runs", type=click.IntRange(1, 10**6), default=20, help="How many seeds to try.")
@click.option("--first-seed", type=_SEED, default=0, help="Where the seeds start.")
@click.option("--seed", type=_SEED, help="Replay only this seed, and print its time line.")
@click.option("--out", type=click.Path(path_type=Path), help="With --seed: a new folder for the motes' logs.")
def faults(runs: int, first_seed: int, seed: int | None, out: Path | None) -> None:
    """Run the whole firmware through lost frames, power cuts, partitions and forgeries, and check it."""
    if out and seed is None:
        raise click.UsageError("--out keeps the logs of one run, so it needs --seed.")
    if out:
        claim_folder(out)
    seeds: Iterable[int] = (
        [seed] if seed is not None else with_progress(range(first_seed, first_seed + runs), "Runs", runs)
    )
    tally = Tally()
    with open_rig() as rig:
        for scenario in map(draw_scenario, seeds):
            remedy = f"Replay it with: beliefwire faults --seed {scenario.seed}"
            try:
                trace = play(rig, scenario)
            except WorkerError as error:
                raise click.ClickException(f"{error}\n{remedy}") from error
            found = complaints(scenario, trace)
            tally.add(scenario, trace, list(found))
            if seed is not None:
                click.echo("\n".join(timeline(scenario, trace)))
            if out:
                write_logs(trace, out)
            for name, (first, *_) in found.items():
                click.echo(f"Seed {scenario.seed}, {name}: {first}. {remedy}")
    click.echo("\n".join(tally.lines()))
    if tally.failures:
        sys.exit(1)
