"""verdict.json: what `collect` last said of a run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from beliefwire.storage import read_stored, write_stored

VERDICT_NAME = "verdict.json"


class Verdict(BaseModel):
    version: Literal[1] = 1
    to_do: list[str] = []
    """What must still be fetched. Until it is, the objections and losses may yet go away."""
    objections: list[str] = []
    losses: list[str] = []
    """What the run lacks, though the rest of it can be used."""
    notes: list[str] = []

    @property
    def is_unusable(self) -> bool:
        return bool(self.objections) and not self.to_do

    @property
    def is_sound(self) -> bool:
        return not (self.to_do or self.objections or self.losses)

    @property
    def headline(self) -> str:
        if self.to_do:
            return "INCOMPLETE: do not pack up yet."
        if self.objections:
            return "NOT USABLE: mend that, and repeat the run."
        return (
            "PARTLY USABLE: repeat the run, unless you can do without what is lost."
            if self.losses
            else "USABLE"
        )

    def remarks(self) -> Iterator[str]:
        lost, problem = ("So far", "So far") if self.to_do else ("Lost", "Problem")
        labelled = (
            ("Note", self.notes),
            (lost, self.losses),
            (problem, self.objections),
            ("To do", self.to_do),
        )
        return (f"{label}: {text}" for label, texts in labelled for text in texts)


def save_verdict(verdict: Verdict, folder: Path) -> None:
    write_stored(folder / VERDICT_NAME, verdict)


def load_verdict(folder: Path) -> Verdict | None:
    return read_stored(folder / VERDICT_NAME, Verdict) if (folder / VERDICT_NAME).exists() else None
