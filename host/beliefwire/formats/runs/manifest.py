"""run.json: what the host knows about a run that the motes' logs do not say."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from beliefwire.errors import InputError
from beliefwire.storage import write_stored

FORMAT_VERSION = 1
MANIFEST_NAME = "run.json"

LogPath = Annotated[str, Field(pattern=r"^logs/\w[\w.-]*$")]
Origin = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Clock(_Part):
    """Places one boot's clock on the run's time line."""

    start_s: float
    rate: float = 1.0

    def time_s(self, time_ms: int) -> float:
        return self.start_s + self.rate * time_ms / 1000


class MoteEntry(_Part):
    number: int
    name: str
    position_m: tuple[float, float, float] | None
    logs: list[LogPath]
    clocks: dict[int, Clock]
    """By boot number."""


class Manifest(_Part):
    version: Literal[1] = 1
    job: str
    title: str
    source: Literal["emulator", "virtual boards", "boards"]
    motes: list[MoteEntry]
    job_settings: dict[str, Any]
    """What the job's results need, such as where its box lies."""
    origin: Origin | None = None
    """The latitude and longitude of x = y = 0, if they are known."""
    conditions: dict[str, str | int | float] = {}
    """How an emulated run was set up, for the reader."""


def log_path(number: int, name: str, suffix: str = "log") -> str:
    """The number keeps apart names that differ only in what a file name cannot hold."""
    return f"logs/{number:03}-{re.sub('[^A-Za-z0-9_-]+', '_', name)}.{suffix}"


def job_setting(settings: dict[str, Any], key: str, kind: Any, duty: str) -> Any:
    """One of a manifest's `job_settings`, as that type. `duty` says in words what it must be."""
    try:
        return TypeAdapter(kind).validate_python(settings.get(key))
    except ValidationError as error:
        raise InputError(f"{MANIFEST_NAME}: job_settings.{key} must {duty}") from error


def save_manifest(manifest: Manifest, folder: Path) -> None:
    write_stored(folder / MANIFEST_NAME, manifest)


def load_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{folder} is not a run: cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",):
            raise InputError(f"{path}: this release reads run format {FORMAT_VERSION} only") from error
        raise InputError(
            f"{path}: {'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
        ) from error
