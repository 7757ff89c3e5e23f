"""Where the replays run: on this machine's cores, or on a Dask cluster. Scores come as they finish."""

import signal
import sys
from collections.abc import Generator
from typing import Any

from joblib import Parallel, delayed

from beliefwire.errors import InputError
from beliefwire.jobs.track.sweep.study import Case, Scores, Study, score
from beliefwire.runtimes import open_runtime

Finished = Generator[tuple[Case, Scores], None, None]

_CONNECT_S = 10


def on_cores(study: Study, cases: list[Case], code: str, jobs: int | None) -> Finished:
    open_runtime(study.runtime)  # any download or complaint comes once
    parallel = Parallel(
        n_jobs=jobs or -1, return_as="generator_unordered", batch_size=1, initializer=_ignore_ctrl_c
    )
    yield from parallel(delayed(score)(study, case, code) for case in cases)


def _ignore_ctrl_c() -> None:
    """The command ends its workers, so they need not each print a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def on_cluster(study: Study, cases: list[Case], code: str, address: str) -> Finished:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--cluster needs Dask. Install it: pip install distributed") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from error
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        # As a task, the study is sent once, and outlives the loss of any worker.
        shared = client.submit(_unchanged, study, pure=False)
        futures = [client.submit(score, shared, case, code, pure=False) for case in cases]
        for future in dask.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except InputError:
                raise
            except Exception as error:
                raise InputError(
                    f"The cluster failed: {error!r:.500}\nIts scheduler and workers all need this version of "
                    "beliefwire. What has finished is kept, so run the command again to resume."
                ) from error


def _unchanged(study: Study) -> Study:
    return study
