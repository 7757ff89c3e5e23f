"""Does one thing to several boards at once. One board's failure leaves the others going."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from beliefwire.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Tell = Callable[[str, float], None]
"""Takes the present stage, and the share of it that is done."""

_MOST_AT_ONCE = 16


def for_each(
    items: list[tuple[str, Item]], work: Callable[[Item, Tell], Result]
) -> list[Result | InputError]:
    """Each labelled item gets a bar on a terminal, and elsewhere a line for each stage."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    stopping = threading.Event()

    def attend(label: str, item: Item) -> Result | InputError:
        task = progress.add_task(label, total=1)
        stages = set()

        def tell(stage: str, share: float) -> None:
            if stopping.is_set():
                raise InputError("Interrupted.")
            progress.update(task, description=f"{label}: {stage}", completed=share)
            if stage not in stages and not console.is_terminal:
                console.print(f"{label}: {stage}", soft_wrap=True)
            stages.add(stage)

        try:
            return work(item, tell)
        except InputError as error:
            return error
        finally:
            progress.remove_task(task)

    with progress, ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        try:
            futures = [pool.submit(attend, label, item) for label, item in items]
            while wait(futures, timeout=0.2).not_done:  # Ctrl-C does not end an endless wait everywhere
                pass
            return [future.result() for future in futures]
        finally:
            stopping.set()  # after Ctrl-C, each worker stops at its next report
