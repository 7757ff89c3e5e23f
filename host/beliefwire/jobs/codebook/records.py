"""The codebook job's settings and records, as docs/codebook.md gives them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from beliefwire.formats.configuration.features import MOST_FEATURES
from beliefwire.formats.runs.run import Entry
from beliefwire.jobs.codebook.settings import MOST_CODEWORDS
from beliefwire.reference.codebook import dkl
from beliefwire.results.verification.shapes import Count, Octet, Shape
from bw_shared.readings import is_usable

_Name = Annotated[bytes, Field(min_length=4, max_length=4)]
_Stage = Annotated[int, Field(ge=0, le=3)]


class Settings(Shape):
    features: Annotated[int, Field(ge=1, le=MOST_FEATURES)]
    size: Annotated[int, Field(ge=1, le=MOST_CODEWORDS)]
    method: Literal["tree", "dkl"]
    scale: Literal["auto", "each", "common"]
    codes: list[list[int]] | None = None
    kernel: Literal["student", "gaussian"] | None = None
    batch: Annotated[int, Field(ge=1, le=200)] | None = None
    width_milli: Annotated[int, Field(ge=30, le=4000)] | None = None
    threshold_ppm: Count | None = None

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        if self.method == "dkl" and None in (self.kernel, self.batch, self.width_milli, self.threshold_ppm):
            raise ValueError("d-KL needs kernel, batch, width_milli and threshold_ppm")
        return self


RECORDS = {
    "reading": tuple[list[Annotated[int, Field(gt=-(2**63), lt=2**63)]]],
    "round": tuple[_Name, Octet, Annotated[int, Field(ge=0, lt=2**64)]],
    "took": tuple[_Stage, Octet, bytes, _Name],
    "refused": tuple[_Stage, Octet, bytes, _Name],
    "made": tuple[_Stage, bytes, _Name],
    "diffusing": tuple[bytes, _Name],
    "diffused": tuple[Count, Octet, bytes, bytes, _Name],
    "aired": tuple[Octet, Annotated[int, Field(ge=7, le=255)]],
    "report": tuple[Annotated[bytes, Field(min_length=8)], Count],
    "drift": tuple[()],
    "orphaned": tuple[()],
}


def is_taken(reading: Entry, settings: dict[str, Any]) -> bool:
    """Whether its mote learns from it and reports it. The first release's tables have no `codes`."""
    return is_usable(reading.record.fields[0], settings["features"], settings.get("codes") or [[]])


def float_method(settings: dict[str, Any]) -> dkl.Method:
    dof = 6 - settings["features"] % 2 if settings["kernel"] == "student" else None
    return dkl.Method(settings["width_milli"] / 1000, dof, settings["batch"], settings["threshold_ppm"] / 1e6)
