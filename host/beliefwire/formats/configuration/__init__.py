"""What a mote is given, on a board and in the emulator alike. Each job adds a table of its own."""

import json
from typing import Any

CONFIG_VERSION = 1


def mote_config(
    number: int,
    mote_count: int,
    seed: int,
    kernels: str | None,
    radio: dict[str, Any],
    job: str,
    settings: dict[str, Any] | None,
) -> dict[str, Any]:
    """A mote without `settings` for the job runs none."""
    return {
        "version": CONFIG_VERSION,
        "mote": number,
        "mote_count": mote_count,
        "seed": seed,
        "kernels": kernels,
        "radio": radio,
        **({"job": None} if settings is None else {"job": job, job: settings}),
    }


def key_file(key: bytes, first_counter: int) -> str:
    """The text of a board's key.json."""
    return json.dumps({"version": 1, "key": key.hex(), "first_counter": first_counter})
