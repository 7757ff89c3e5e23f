"""Lists a sweep's replays, and scores those that its folder does not hold yet."""

from collections.abc import Callable
from contextlib import closing
from itertools import product
from pathlib import Path

from beliefwire.errors import InputError
from beliefwire.jobs.track.sweep.store import Store
from beliefwire.jobs.track.sweep.study import Case, Scores, Study
from beliefwire.jobs.track.sweep.workers import on_cluster, on_cores
from beliefwire.progress import with_progress

MAX_REPLAYS = 10_000


def list_cases(methods: list[str], losses: list[float], budgets: list[int], seeds: int) -> list[Case]:
    if (count := len(methods) * len(losses) * len(budgets) * seeds) > MAX_REPLAYS:
        raise InputError(f"That is {count:,} replays, and the limit for one sweep is {MAX_REPLAYS:,}.")
    return [Case(*each) for each in product(methods, losses, budgets, range(seeds))]


def score_all(
    study: Study,
    cases: list[Case],
    folder: Path,
    say: Callable[[str], None],
    cores: int | None,
    cluster: str | None,
) -> dict[Case, Scores]:
    study.check(cases)
    identity = study.identity()
    store = Store(folder, identity)
    waiting = [case for case in cases if case not in store.scores]
    say(f"{len(cases):,} replay(s), {len(cases) - len(waiting):,} of them done already.")
    if waiting:
        code = identity["code"]
        work = on_cluster(study, waiting, code, cluster) if cluster else on_cores(study, waiting, code, cores)
        with closing(work):
            for case, scores in with_progress(work, "Sweeping", len(waiting)):
                store.add(case, scores)
    return {case: store.scores[case] for case in cases}
