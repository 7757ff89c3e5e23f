"""Runs the motes' steps over a whole tree. With no radio it is quick, and the bytes are the same."""

from contextlib import AbstractContextManager
from typing import Any

from beliefwire.api.mixture import Mixture
from beliefwire.formats.configuration.features import Feature
from beliefwire.jobs.field.messages import decode_in_units
from beliefwire.jobs.field.verify import GUEST
from beliefwire.runtimes import Worker, open_runtime

_HEAP_BYTES = 8 << 20


def open_sweeper() -> AbstractContextManager[Worker]:
    return open_runtime().start_with_room(GUEST, _HEAP_BYTES)


def sweep(
    worker: Worker,
    tables: list[dict[str, Any]],
    features: list[Feature],
    readings: list[list[int]],
    seed: int,
) -> tuple[list[Mixture], list[int]]:
    """Each mote's belief in the features' units, and the bits of each message."""
    beliefs, bits = worker.call("sweep_tree", tables, readings, seed)
    return [decode_in_units(bytes.fromhex(each), tables[0], features) for each in beliefs], bits
