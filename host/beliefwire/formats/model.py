"""model.toml: how the sensor errs and how the target moves. A key that is left out takes its default."""

from pathlib import Path
from typing import Annotated, Self

import tomlkit
from pydantic import AfterValidator, Field, model_validator
from tomlkit.items import Table

from beliefwire.errors import InputError
from beliefwire.formats.names import plain_spelling
from beliefwire.formats.recording import MAX_DISTANCE_M, MAX_MOTES
from beliefwire.formats.toml import Section, VersionOne, check, read_toml
from beliefwire.reference.motion import MotionKind, MotionModel
from beliefwire.reference.sensor import SensorKind, SensorModel
from beliefwire.reference.widening import Widening
from beliefwire.storage import write_durably

FORMAT_VERSION = 1
MAX_SPEED_M_S = 50.0
MAX_WANDER = 50.0
MIN_TRUST = 0.02
MAX_WIDENING_FACTOR = 100.0
MAX_WIDENING_FLOOR_M = 1000.0
DEFAULT_REACH_M = 1000.0
VELOCITY_TIME_LIMITS_S = (0.1, 600.0)
SCALE_LIMITS = {"range": (0.5, 2.0), "rssi": (-80.0, -3.0)}
NOISE_LIMITS = {"range": (0.001, 1000.0), "rssi": (0.1, 100.0)}
MAX_GROWTH = {"range": 0.75, "rssi": 0.3}  # what a mote's integers hold at the least scale


def _within(limits: tuple[float, float]) -> object:
    return Field(ge=limits[0], le=limits[1])


_Growth = Annotated[float, Field(ge=0, description="added to the width per metre of distance")]
_RangeGrowth = Annotated[_Growth, Field(le=MAX_GROWTH["range"])]
_RssiGrowth = Annotated[_Growth, Field(le=MAX_GROWTH["rssi"])]
_TailDof = Annotated[int, Field(ge=1, le=30, description="Student-t tails: 1 expects many outliers, 30 none")]
_Trust = Annotated[
    float, Field(ge=MIN_TRUST, le=1, description="below 1 when errors repeat between readings")
]
_RangeNoise = Annotated[
    float, _within(NOISE_LIMITS["range"]), Field(description="width of the error on this side")
]
_RssiNoise = Annotated[
    float, _within(NOISE_LIMITS["rssi"]), Field(description="width of the error on this side")
]
_Name = Annotated[str, AfterValidator(plain_spelling)]
_RangeOffset = Annotated[float, Field(ge=-1000, le=1000)]
_RssiOffset = Annotated[float, Field(ge=-100, le=100)]


# Both sensor sections list their keys in the order of SensorModel's fields.
class RangeSection(Section):
    offset_m: _RangeOffset = Field(default=0.0, description="range = offset + scale * distance")
    scale: Annotated[float, _within(SCALE_LIMITS["range"])] = 1.0
    noise_below_m: _RangeNoise = 0.3
    noise_above_m: _RangeNoise = 0.3
    growth_below_m_per_m: _RangeGrowth = 0.01
    growth_above_m_per_m: _RangeGrowth = 0.12
    tail_dof: _TailDof = 2
    trust: _Trust = 0.5
    mote_offsets_m: dict[_Name, _RangeOffset] = Field(default={}, max_length=MAX_MOTES)


class RssiSection(Section):
    at_1_m_dbm: float = Field(
        default=-60.0, ge=-150, le=50, description="RSSI = this + slope * log10(distance / 1 m)"
    )
    slope_db_per_decade: Annotated[float, _within(SCALE_LIMITS["rssi"])] = -18.0
    noise_below_db: _RssiNoise = 7.0
    noise_above_db: _RssiNoise = 6.0
    growth_below_db_per_m: _RssiGrowth = 0.0
    growth_above_db_per_m: _RssiGrowth = 0.0
    tail_dof: _TailDof = 6
    trust: _Trust = 0.4
    mote_offsets_db: dict[_Name, _RssiOffset] = Field(default={}, max_length=MAX_MOTES)


class MotionSection(Section):
    kind: MotionKind = Field(
        default="constant_velocity", description="constant_velocity, random_walk or paper"
    )
    speed_m_s: float = Field(default=1.5, ge=0, le=MAX_SPEED_M_S, description="typical speed along each axis")
    velocity_time_s: Annotated[float, _within(VELOCITY_TIME_LIMITS_S)] = Field(
        default=5.0, description="how long the target keeps its velocity"
    )
    wander_m_per_sqrt_s: float = Field(
        default=0.2, ge=0, le=MAX_WANDER, description="random drift beside the velocity"
    )

    @model_validator(mode="after")
    def _lets_the_target_move(self) -> Self:
        if self.wander_m_per_sqrt_s == 0 and (self.speed_m_s == 0 or self.kind == "random_walk"):
            raise ValueError("no particle could ever move; set wander_m_per_sqrt_s above 0")
        return self


class TargetSection(Section):
    height_m: float | None = Field(default=None, ge=-10_000, le=10_000, description="on the motes' z axis")
    reach_m: float = Field(
        default=DEFAULT_REACH_M,
        ge=1,
        le=MAX_DISTANCE_M,
        description="how far from the motes the target may go",
    )


class WideningSection(Section):
    factor: float = Field(
        default=1.0, ge=1, le=MAX_WIDENING_FACTOR, description="on the deviations that are reported"
    )
    floor_m: float = Field(
        default=0.0, ge=0, le=MAX_WIDENING_FLOOR_M, description="a further deviation, in every direction"
    )


class _ModelFile(Section):
    version: VersionOne
    range: RangeSection | None = None
    rssi: RssiSection | None = None
    motion: MotionSection = MotionSection()
    target: TargetSection = TargetSection()
    widening: WideningSection = WideningSection()

    @model_validator(mode="after")
    def _has_one_sensor(self) -> Self:
        if (self.range is None) == (self.rssi is None):
            raise ValueError("a model has either a [range] table or an [rssi] table")
        return self


class Model(Section):
    """A model in unit-neutral form: metres for ranges, dB for signal strength."""

    sensor: SensorModel
    motion: MotionModel
    height_m: float | None = None
    """None stands for the motes' mean height."""
    reach_m: float = DEFAULT_REACH_M
    widening: Widening = Widening()


def default_model(sensor_kind: SensorKind) -> Model:
    return _from_file(_ModelFile.model_validate({"version": FORMAT_VERSION, sensor_kind: {}}))


def load_model(path: Path | str) -> Model:
    return _from_file(read_toml(Path(path), _ModelFile))


def model_text(model: Model) -> str:
    """`model` as the text of a model.toml. A value out of bounds raises InputError."""
    kind, *values = vars(model.sensor).values()
    keys = (RangeSection if kind == "range" else RssiSection).model_fields
    contents = {
        "version": FORMAT_VERSION,
        kind: dict(zip(keys, values, strict=True)),
        "motion": vars(model.motion),
        "target": {"height_m": model.height_m, "reach_m": model.reach_m},
        "widening": vars(model.widening),
    }
    document = tomlkit.document()
    document.add(tomlkit.comment("A beliefwire tracking model."))
    for key, value in check(contents, _ModelFile, "the model is out of bounds"):
        if value is not None:
            document[key] = _table(value) if isinstance(value, Section) else value
    return tomlkit.dumps(document)


def save_model(model: Model, path: Path | str) -> None:
    """Write `model` to `path`, replacing any file there in one step."""
    text = model_text(model)
    try:
        write_durably(Path(path).resolve(), text.encode())
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error


def _from_file(file: _ModelFile) -> Model:
    section = file.range or file.rssi
    assert section is not None
    return Model(
        sensor=SensorModel("range" if file.range else "rssi", *section.model_dump().values()),
        motion=MotionModel(**file.motion.model_dump()),
        height_m=file.target.height_m,
        reach_m=file.target.reach_m,
        widening=Widening(**file.widening.model_dump()),
    )


def _table(section: Section) -> Table:
    table = tomlkit.table()
    for key, value in section.model_dump(exclude_none=True).items():
        item = tomlkit.item(value)
        if description := type(section).model_fields[key].description:
            item.comment(description)
        table[key] = item
    return table
