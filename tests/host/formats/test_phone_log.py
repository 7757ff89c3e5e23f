from datetime import UTC, datetime

import numpy as np
import pytest

from beliefwire.errors import InputError
from beliefwire.formats.walk import read_path

ORIGIN = (48.123456, -1.654321)
M_PER_DEGREE = (74_447, 111_193)  # east and north, on WGS 84 at that latitude
START_S = 1_800_000_000
TIMES_S = [*range(12), *range(40, 45)]
STAMPS = {
    "iso": lambda time_s: datetime.fromtimestamp(time_s, UTC).isoformat(timespec="milliseconds"),
    "s": str,
    "ms": lambda time_s: str(1000 * time_s),
    "ns": lambda time_s: str(10**9 * time_s),
}


def log(header="time,lat,lon,accuracy", stamp="iso"):
    rows = [
        f"{STAMPS[stamp](START_S + n)},{ORIGIN[0] + n / 1e5:.6f},{ORIGIN[1] - n / 5e4:.6f},3.9"
        for n in TIMES_S
    ]
    return "\n".join([header, *rows, ""])


def read(folder, text, origin=ORIGIN):
    (folder / "log.csv").write_text(text, encoding="utf-8")
    said = []
    return read_path(folder / "log.csv", origin, 1.5, said.append), said


def check(path, times_s):
    assert (path.times_s - START_S).tolist() == times_s
    expected_m = [(-n / 5e4 * M_PER_DEGREE[0], n / 1e5 * M_PER_DEGREE[1], 1.5) for n in times_s]
    assert path.positions_m == pytest.approx(np.array(expected_m), abs=0.01)


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("header", ["time,lat,lon,accuracy", "Timestamp,Latitude (°),Longitude (°),speed"])
def test_a_log_in_degrees_is_read_like_gpx(tmp_path, header, stamp):
    path, said = read(tmp_path, log(header, stamp))
    check(path, TIMES_S)
    assert path.gaps_s() == [(START_S + 11, START_S + 40)] and not said


@pytest.mark.parametrize("cut", range(6, 45, 4))
def test_a_row_that_was_cut_short_is_dropped_and_named(tmp_path, cut):
    path, said = read(tmp_path, log()[:-cut])
    check(path, TIMES_S[:-1])
    assert "1 row(s)" in said[0] and "line 18" in said[0]


def test_a_row_without_a_fix_is_dropped(tmp_path):
    path, said = read(tmp_path, log().replace("48.123456,-1.654321", ","))
    check(path, TIMES_S[1:])
    assert "line 2" in said[0]


@pytest.mark.parametrize(
    ("text", "origin", "complaint"),
    [
        (log(), None, r"under \[site\]"),
        (log("time,lon,lat,accuracy"), ORIGIN, "swapped"),
        (log().replace("+00:00", ""), ORIGIN, "need a zone"),
        (log(stamp="s").replace("18000000", ""), ORIGIN, "not Unix time"),
    ],
    ids=["no origin", "swapped", "no zone", "from the app's start"],
)
def test_what_cannot_be_placed_is_refused(tmp_path, text, origin, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text, origin)
