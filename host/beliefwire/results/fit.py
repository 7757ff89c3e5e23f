"""Whether a run's readings fit its results and its model. It needs no truth."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    """`text` says what was seen and what to do. One that is no misfit is only worth knowing."""

    cause: str
    text: str
    is_misfit: bool = True


@dataclass(frozen=True)
class Fit:
    fits: bool | None
    """None where there is too little to judge by."""
    headline: str
    findings: list[Finding] = field(default_factory=list)
    """The likeliest cause first."""
    facts: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def is_misfit(self) -> bool:
        return self.fits is False

    @property
    def lines(self) -> list[str]:
        return [*(finding.text for finding in self.findings), *self.facts]

    def summary(self) -> dict[str, Any]:
        findings = list(map(asdict, self.findings))
        return {"fits": self.fits, "headline": self.headline, "findings": findings, **self.figures}

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"  {line}" for line in self.lines)])
