"""How much wider than the motes' belief the reported one is. No step of the filter depends on it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from beliefwire.api.mixture import Floats


@dataclass(frozen=True)
class Widening:
    """Allows for errors that repeat from reading to reading, which a filter takes for certainty."""

    factor: float = 1.0
    floor_m: float = 0.0

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Self:
        """From the `track` table of a mote's configuration."""
        factor_milli, floor_mm = settings.get("widening", (1000, 0))
        return cls(factor_milli / 1000, floor_mm / 1000)

    def as_settings(self) -> dict[str, list[int]]:
        """Nothing where nothing is widened, to spare the mote's heap."""
        if self == Widening():
            return {}
        return {"widening": [round(1000 * self.factor), round(1000 * self.floor_m)]}

    def reported(self, covariances_m2: Floats) -> Floats:
        """The covariance of x and y to show for a belief or a component; or a stack of them."""
        return self.factor**2 * covariances_m2 + self.floor_m**2 * np.eye(2)
