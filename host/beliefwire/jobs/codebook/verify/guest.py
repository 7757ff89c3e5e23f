"""Repeats one mote's logged codebook arithmetic with the motes' own code."""

from bw_shared.codebook.learner import Learner
from bw_shared.kernels import load_kernels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_learner: "Any" = None
_work: "Any" = None


def boot(settings: "dict[str, Any]", seed: int) -> None:
    global _learner
    _learner = Learner(settings, load_kernels(), seed)


def sense(readings: "list[list[int]]") -> None:
    for values in readings:
        _learner.reservoir.add(values)


def sample() -> "list[int]":
    """The readings that the mote keeps, end to end."""
    reservoir = _learner.reservoir
    return list(reservoir.values[: reservoir.kept * len(reservoir.values) // reservoir.capacity])


def begin(name_hex: str) -> None:
    _learner.begin(bytes.fromhex(name_hex))


def take(stage: int, message_hex: str) -> None:
    global _work
    _work = _learner.take(stage, bytes.fromhex(message_hex))


def make(stage: int) -> None:
    global _work
    _work = _learner.make(stage)


def advance() -> "str | None":
    """None while `take` or `make` has more to do, and then any message in hex."""
    try:
        for _ in range(20):  # ulab's runtime collects garbage only between calls
            next(_work)
    except StopIteration as end:
        return str((end.value or b"").hex())
    return None


def estimate() -> str:
    return str(_learner.diffusion.estimate().hex())


def diffuse(degree: int, heard: "list[list[Any]]") -> str:
    _learner.diffusion.step(degree, [(its, first, bytes.fromhex(piece)) for its, first, piece in heard])
    return estimate()
