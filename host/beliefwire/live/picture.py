"""What the page draws, as plain data. Lengths are in metres, and times are UTC seconds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypedDict

import numpy as np

from beliefwire.api.codec import decode
from beliefwire.api.mixture import Mixture
from beliefwire.boards.battery import LOW_MV
from beliefwire.control.watch import Contact
from beliefwire.tracking.accuracy import credible_ellipse

TRAIL_S = 60.0

_STALE_BELIEF_S = 30.0
_SILENT_MOTE_S = 180.0  # an idle mote speaks about once a minute

Data = dict[str, Any]


class Fit(TypedDict):
    """Whether the readings fit the belief and the model. The page shows it as text."""

    fits: bool
    headline: str
    lines: list[str]


@dataclass(frozen=True)
class Held:
    """A belief that the network held from `time_s`. Its sender leads."""

    time_s: float
    sender: int
    message: bytes
    bounds: tuple[tuple[float, float], ...]


def mote_row(
    number: int,
    name: str,
    position_m: Sequence[float] | None,
    contact: Contact,
    now_s: float,
    state: str = "",
    marks: Sequence[str] = (),
) -> Data:
    """`state` is what the mote has confirmed, and `marks` what is wrong with it."""
    silent_s = None if contact.utc_s is None else max(now_s - contact.utc_s, 0)
    return {
        "number": number,
        "name": name,
        "position_m": position_m and position_m[:2],
        "silent_s": silent_s,
        "is_silent": (silent_s or 0) > _SILENT_MOTE_S,
        "battery_mv": contact.battery_mv,
        "is_low": (contact.battery_mv or LOW_MV) < LOW_MV,
        "loss": contact.loss,
        "airtime_left": contact.airtime_left,
        "state": state,
        "marks": list(marks),
    }


def belief_picture(track: Sequence[Held], now_s: float, ended: str = "") -> Data | None:
    """The last belief, with the way that led to it at a point a second. `ended` says why none will follow."""
    recent = [held for held in track if held.time_s >= track[-1].time_s - TRAIL_S]
    chosen = {math.floor(held.time_s): held for held in recent}.values()
    decoded = [(held, mixture) for held in chosen if (mixture := _decoded(held))]
    if not decoded:
        return None
    held, mixture = decoded[-1]
    means_m, covariances = mixture.means[:, :2], mixture.covariances[:, :2, :2]
    spreads = np.sum((means_m - mixture.weights @ means_m) ** 2, axis=1) + covariances.trace(0, 1, 2)
    ellipses = [credible_ellipse(covariance, 0.9) for covariance in covariances]
    return {
        "age_s": max(now_s - held.time_s, 0),
        "outdated": ended or ("Out of date" if now_s - held.time_s > _STALE_BELIEF_S else ""),
        "leader": held.sender,
        "spread_m": math.sqrt(mixture.weights @ spreads),
        "trail_m": [(each.weights @ each.means[:, :2]).tolist() for _, each in decoded],
        "ellipses": [
            {
                "weight": float(weight),
                "centre_m": mean_m.tolist(),
                "radii_m": radii_m.tolist(),
                "degrees": degrees,
            }
            for weight, mean_m, (radii_m, degrees) in zip(mixture.weights, means_m, ellipses, strict=True)
        ],
    }


@lru_cache(maxsize=256)
def _decoded(held: Held) -> Mixture | None:
    try:
        return decode(held.message, bounds=held.bounds)
    except ValueError:  # the motes drop it too
        return None
