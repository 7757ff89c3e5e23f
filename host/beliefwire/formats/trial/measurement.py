"""Signal strengths measured on site. They name motes by number, so a wrong position can be mended later."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from beliefwire.errors import InputError
from beliefwire.storage import read_stored, write_stored

MEASUREMENT_NAME = "measurement.json"

_Dbm = Annotated[int, Field(ge=-255, le=0)]


class Measurement(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    links: list[tuple[int, int, _Dbm]] = []
    """The anchor that sent a probe, one that heard it, and the dBm."""
    walk: list[tuple[float, int, _Dbm]] = []
    """The UTC at which the carried beacon sent a probe, an anchor that heard it, and the dBm."""


def save_measurement(measurement: Measurement, folder: Path) -> None:
    write_stored(folder / MEASUREMENT_NAME, measurement)


def load_measurement(folder: Path) -> Measurement:
    path = folder / MEASUREMENT_NAME
    try:
        return read_stored(path, Measurement)
    except OSError as error:
        raise InputError(f"{folder} is not a calibration: cannot read {path}: {error.strerror}") from error
