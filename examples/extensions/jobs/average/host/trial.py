"""The job's table in a trial file, and what each mote gets from it."""

from pathlib import Path
from typing import Any

from pydantic import Field

from beliefwire.errors import InputError
from beliefwire.formats.configuration.fault_codes import board_codes, code_counts
from beliefwire.formats.configuration.features import feature_settings
from beliefwire.formats.toml import Section
from beliefwire.formats.trial.parts import (
    SENSOR_TEMPLATE,
    JobSetup,
    Mote,
    Traffic,
    TrialHooks,
    measured_features,
    record_bytes,
)
from beliefwire.formats.trial.schema import TrialFile
from bw_shared.airtime import period_ms
from bw_shared.control.protocol import LEAST_FRAME_BYTES

from ..mote.wire import frame_bytes

USUAL_PERIOD_S = 5.0

_MOST_MOTES = 32  # each record holds a frame from every one
_TEMPLATE = f"""{SENSOR_TEMPLATE}
[average]
period_s = {USUAL_PERIOD_S:g} # between a mote's frames, unless its sensor or its radio is slower
"""


class AverageSection(Section):
    period_s: float = Field(default=USUAL_PERIOD_S, ge=0.1, le=3600)


def mote_table(motes: int, features: int, codes: list[list[int]], period_s: float) -> dict[str, Any]:
    """In whole numbers, as motes have no others."""
    if motes > _MOST_MOTES:
        raise InputError(f"the average job takes at most {_MOST_MOTES} motes, not {motes}")
    return {"features": features, "codes": codes, "period_ms": round(1000 * period_s)}


def _set_up(average: AverageSection, file: TrialFile, anchors: list[Mote], folder: Path) -> JobSetup:
    features = measured_features(anchors)
    codes = code_counts(features, [board_codes(each) for each in features])
    sensing_s = max((anchor.sensor or {})["period_ms"] for anchor in anchors) / 1000
    table = mote_table(len(anchors), len(features), codes, max(average.period_s, sensing_s))
    longest = max(frame_bytes(len(features)), LEAST_FRAME_BYTES)  # radio commands need that much
    return JobSetup(longest, {anchor.number: table for anchor in anchors}, feature_settings(features), [])


def _traffic(
    average: AverageSection, file: TrialFile, radio: dict[str, Any], anchor_count: int, readings_per_s: float
) -> Traffic:
    size = radio["max_frame_bytes"]
    gap_s = max(average.period_s, period_ms(radio, size) / 1000)
    record = ["average", bytes(size), [bytes(size)] * anchor_count]  # the mean is about as long as a frame
    return Traffic(min(readings_per_s, anchor_count / gap_s), record_bytes(record))


HOOKS = TrialHooks(AverageSection, _set_up, _traffic, _TEMPLATE)
