"""Lists a sweep's replays, and scores those that its folder does not hold yet."""

from collections.abc import Callable
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from beliefwire.errors import InputError
from beliefwire.formats.runs.folder import claim_folder
from beliefwire.jobs.track.sweep.study import SCORES, Case, Scores, Study
from beliefwire.jobs.track.sweep.workers import on_cluster, on_cores
from beliefwire.progress import with_progress
from beliefwire.storage import write_stored

_FOLDER = "replays"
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


class _Scored(BaseModel):
    version: Literal[1] = 1
    inputs: dict[str, str]
    case: Case
    scores: Scores


class Store:
    """The scores so far, a file for each replay, so that an interruption loses only those under way.

    Each file names its own inputs, so not even one that was copied in can be mistaken.
    """

    def __init__(self, folder: Path, identity: dict[str, str]) -> None:
        self.scores: dict[Case, Scores] = {}
        self._folder = folder / _FOLDER
        self._identity = identity
        self._mark = self._folder / "beliefwire-sweep"
        if not self._mark.exists():
            claim_folder(folder)
            self._folder.mkdir()
            self._mark.touch()
        for path in sorted(self._folder.glob("[!.]*.json")):
            self._read(path)

    def add(self, case: Case, scores: Scores) -> None:
        name = f"{case.method}-{case.bits}-bits-loss-{case.loss}-seed-{case.seed}.json"
        write_stored(self._folder / name, _Scored(inputs=self._identity, case=case, scores=scores))
        self.scores[case] = scores

    def _read(self, path: Path) -> None:
        try:
            scored = _Scored.model_validate_json(path.read_bytes())
        except ValidationError:
            return  # so it is replayed again
        if changed := [name for name, digest in self._identity.items() if scored.inputs.get(name) != digest]:
            raise InputError(
                f"{self._folder.parent} holds a sweep of other inputs: {path.name} differs in its "
                f"{' and '.join(changed)}. Choose another --out."
            )
        if scored.scores.keys() == set(SCORES):
            self.scores[scored.case] = scored.scores
