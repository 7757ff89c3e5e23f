"""A recording: a folder with readings.csv, and with motes.csv and truth.csv where the job needs them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefwire.errors import InputError
from beliefwire.formats.tables import Table, column_key, is_number, read_table
from beliefwire.formats.times import Times, read_times
from beliefwire.reference.sensor import SensorKind

MAX_MOTES = 254
MAX_DISTANCE_M = 100_000.0
MAX_COORDINATE_M = 1e7  # Room for UTM northings.
_MAX_FEATURE = 1e12
_SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "average", "mean")
_TARGET_WORDS = ("tag", "target", "beacon")
_LABELS = "id|name|no|nr|number|mac|addr|address|uuid|minor"
_TARGET_KEY = re.compile(
    f"({'|'.join(_TARGET_WORDS)}|device|badge|person|subject|object|sender|transmitter|tx|source)(_?({_LABELS}))*"
    "|id|mac|mac_?address|addr|address|uuid|minor"
)
_SENSOR_KINDS: dict[str, SensorKind] = {"range_m": "range", "rssi_dbm": "rssi"}
_SENSOR_LIMITS = {"range_m": MAX_DISTANCE_M, "rssi_dbm": 300.0}


@dataclass(frozen=True)
class Truth:
    times_s: NDArray[np.float64]
    positions_m: NDArray[np.float64]
    after_gap: NDArray[np.bool_] | None = None
    """For each row, whether the way from the row before is unknown."""

    def covers(self, times_s: ArrayLike) -> NDArray[np.bool_]:
        """False before the first row, after the last, and within a gap."""
        times = np.asarray(times_s, dtype=float)
        covered = (times >= self.times_s[0]) & (times <= self.times_s[-1])
        if self.after_gap is not None:
            rows = np.searchsorted(self.times_s[:-1], times)
            covered &= ~self.after_gap[rows] | (self.times_s[rows] == times)
        return np.asarray(covered)

    def gaps_s(self) -> list[tuple[float, float]]:
        rows = [] if self.after_gap is None else np.flatnonzero(self.after_gap[1:]).tolist()
        return [(float(self.times_s[row]), float(self.times_s[row + 1])) for row in rows]

    def at(self, times_s: ArrayLike) -> NDArray[np.float64]:
        """Interpolated x, y, z for each time: NaN before the first row of truth and after the last."""
        times = np.asarray(times_s, dtype=float)
        axes = [
            np.interp(times, self.times_s, axis, left=np.nan, right=np.nan) for axis in self.positions_m.T
        ]
        return np.stack(axes, axis=-1)


@dataclass(frozen=True)
class Recording:
    """Readings in time order. Times keep the files' own origin, which may be the Unix epoch."""

    folder: Path
    mote_names: list[str]
    mote_positions_m: NDArray[np.float64] | None
    times_s: NDArray[np.float64]
    mote_indices: NDArray[np.intp]
    columns: list[str]
    values: NDArray[np.float64]
    sensor_kind: SensorKind | None
    """If set, the first column holds this sensor's readings."""
    truth: Truth | None

    def only(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return replace(
            self, times_s=self.times_s[rows], mote_indices=self.mote_indices[rows], values=self.values[rows]
        )


@dataclass(frozen=True)
class TrackingRecording(Recording):
    """A recording with mote positions and one column, of ranges or signal strengths."""

    mote_positions_m: NDArray[np.float64]
    sensor_kind: SensorKind


def load_recording(folder: Path | str) -> Recording:
    """Load a recording with every numeric column of its readings."""
    readings = _read_readings(Path(folder))
    return _assemble(readings, _feature_columns(readings))


def load_tracking_recording(folder: Path | str) -> TrackingRecording:
    """Load a recording with its ranges or, if it has none, its signal strengths."""
    readings = _read_readings(Path(folder))
    readings.refuse_other_unit("range_m")
    column = _sensor_column(readings)
    if column is None:
        readings.refuse_other_unit("rssi_dbm")
        raise readings.header_error(
            f"the column range_m or rssi_dbm is missing; the header has {readings.headings!r:.200}"
        )
    _refuse_several_targets(readings)
    recording = _assemble(readings, [column])
    if recording.mote_positions_m is None:
        raise InputError(f"{recording.folder / 'motes.csv'} is missing; tracking needs the motes' positions")
    return TrackingRecording(**vars(recording))


def _refuse_several_targets(readings: Table) -> None:
    """A column such as `tag` or `beacon_mac` in which one mote has read more than one name."""
    for heading, key in zip(readings.headings, readings.keys, strict=True):
        if not _TARGET_KEY.fullmatch(key):
            continue
        names = [cell.casefold() for cell in readings.cells(key)]
        is_row_number = len(set(names)) > len(names) / 2
        first_names: dict[str, str] = {}
        for row, (mote, name) in enumerate(zip(readings.names("mote"), names, strict=True)):
            # Under a vaguer heading, a name that goes with the mote may be the mote's own.
            owner = "" if key.startswith(_TARGET_WORDS) else mote
            if name and not is_row_number and first_names.setdefault(owner, name) != name:
                raise readings.error(
                    row,
                    f"the column {heading!r:.80} names several tags ({first_names[owner]!r:.40} and "
                    f"{name!r:.40}), but a run follows one target. Keep the rows of one tag or, if these "
                    "are no tags, delete the column",
                )


def _find_file(folder: Path, name: str) -> Path | None:
    try:
        matches = sorted(path for path in folder.iterdir() if path.name.casefold().replace(" ", "") == name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; a recording is a folder with readings.csv") from error
    if len(matches) > 1:
        raise InputError(f"{folder} has both {matches[0].name!r} and {matches[1].name!r}; keep one")
    return matches[0] if matches else None


def _read_readings(folder: Path) -> Table:
    path = _find_file(folder, "readings.csv")
    if path is None:
        raise InputError(
            f"{folder / 'readings.csv'} is missing; give a recording, or a run that `collect` made"
        )
    return read_table(path, ["time_s", "mote", *_SENSOR_KINDS])


def _sensor_column(readings: Table) -> str | None:
    return next((key for key in _SENSOR_KINDS if key in readings.keys), None)


def _feature_columns(readings: Table) -> list[str]:
    """The sensor's column, then every other named column that holds a number."""
    sensor = _sensor_column(readings)
    columns = [sensor] if sensor else []
    for heading, key in zip(readings.headings, readings.keys, strict=True):
        if key not in ("", "time_s", "mote", sensor) and any(map(is_number, readings.cells(key))):
            columns.append(heading)
    if not columns:
        raise readings.header_error("there is no column of numbers beside time_s and mote")
    return columns


def _assemble(readings: Table, columns: list[str]) -> Recording:
    folder = readings.path.parent
    times = read_times(readings)
    keys = [column_key(column) for column in columns]
    values = np.column_stack([readings.numbers(key, _SENSOR_LIMITS.get(key, _MAX_FEATURE)) for key in keys])

    positions_m, has_heights = None, True
    if motes_path := _find_file(folder, "motes.csv"):
        motes = read_table(motes_path, ["mote", "x_m", "y_m"])
        _refuse_summary_row(motes, readings)
        names = _mote_names(motes)
        positions_m, has_heights = _mote_positions(motes), motes.has_heights()
    else:
        names = _mote_names(readings)
    indices = _mote_indices(readings, names)

    truth = None
    if truth_path := _find_file(folder, "truth.csv"):
        mean_height_m = 0.0 if positions_m is None else float(positions_m[:, 2].mean())
        truth = _read_truth(truth_path, times, mean_height_m)
        if not has_heights:  # The target's height means nothing unless the motes have theirs.
            truth.positions_m[:, 2] = 0.0

    order = np.argsort(times.seconds, kind="stable")
    return Recording(
        folder=folder,
        mote_names=names,
        mote_positions_m=positions_m,
        times_s=times.seconds[order],
        mote_indices=indices[order],
        columns=columns,
        values=values[order],
        sensor_kind=_SENSOR_KINDS.get(columns[0]),
        truth=truth,
    )


def _mote_names(table: Table) -> list[str]:
    """The distinct names, in order of first appearance."""
    names: dict[str, None] = {}
    for row, name in enumerate(table.names("mote")):
        names[name] = None
        if len(names) > MAX_MOTES:
            raise table.error(row, f"more than the limit of {MAX_MOTES} motes")
    return list(names)


def _refuse_summary_row(motes: Table, readings: Table) -> None:
    name = motes.names("mote")[-1]
    if name.casefold() in _SUMMARY_NAMES and name not in readings.names("mote"):
        raise motes.error(-1, f"{name!r} has no readings, and looks like a spreadsheet's summary; delete it")


def _mote_indices(readings: Table, names: list[str]) -> NDArray[np.intp]:
    index_of = {name: index for index, name in enumerate(names)}
    cells = readings.names("mote")
    for row, name in enumerate(cells):
        if name not in index_of:
            raise readings.error(row, f"mote {name[:80]!r} is not in motes.csv, which has {names!r:.200}")
    return np.array([index_of[name] for name in cells], dtype=np.intp)


def _positions(table: Table, default_height_m: float) -> NDArray[np.float64]:
    positions_m = np.full((len(table.rows), 3), default_height_m)
    for axis, key in enumerate(["x_m", "y_m", "z_m"] if table.has_heights() else ["x_m", "y_m"]):
        positions_m[:, axis] = table.numbers(key, MAX_COORDINATE_M)
    if np.ptp(positions_m, axis=0).max() > MAX_DISTANCE_M:
        row = int(np.abs(positions_m - np.median(positions_m, axis=0)).max(axis=1).argmax())
        raise table.error(
            row, f"this position makes the site wider than the limit of {MAX_DISTANCE_M:,.0f} m"
        )
    return positions_m


def _mote_positions(motes: Table) -> NDArray[np.float64]:
    positions_m = _positions(motes, 0.0)
    first_rows: dict[str, int] = {}
    for row, name in enumerate(motes.names("mote")):
        first = first_rows.setdefault(name, row)
        if not np.array_equal(positions_m[row], positions_m[first]):
            raise motes.error(
                row, f"mote {name!r} already has another position, on line {motes.lines[first]}"
            )
    return positions_m[list(first_rows.values())]


def truth_in(table: Table, times_s: NDArray[np.float64], default_height_m: float) -> Truth:
    order = np.argsort(times_s, kind="stable")
    after_gap = table.numbers("after_gap", 1)[order] != 0 if "after_gap" in table.keys else None
    return Truth(times_s[order], _positions(table, default_height_m)[order], after_gap)


def _read_truth(path: Path, reading_times: Times, default_height_m: float) -> Truth:
    table = read_table(path, ["time_s", "x_m", "y_m"])
    times = read_times(table)
    if times.zoneless != reading_times.zoneless:
        raise table.error(
            0,
            "only one of the truth and the readings has dates without a time zone, so they cannot be "
            "lined up; add the zone (Z, +02:00) or write both the same way",
        )
    truth = truth_in(table, times.seconds, default_height_m)
    first_s, last_s = reading_times.seconds.min(), reading_times.seconds.max()
    if truth.times_s[0] > last_s or truth.times_s[-1] < first_s:
        raise table.error(
            0,
            f"the truth ({truth.times_s[0]:.1f} to {truth.times_s[-1]:.1f} s) does not overlap the "
            f"readings ({first_s:.1f} to {last_s:.1f} s); put both on one clock",
        )
    return truth
