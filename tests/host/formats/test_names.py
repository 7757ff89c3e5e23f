import pytest

from beliefwire.errors import InputError
from beliefwire.formats.recording import load_recording
from beliefwire.formats.runs.folder import as_text, write_table

NAMES = [
    *("007", "7", "7.0", "1e3", "1,5", "-5", "NaN", "None", "mote"),
    *("=1+1", "+a", "@SUM(A1)", "'", "'a", "'=1", "''", '"', 'a"b', "a;b|c"),
    *("<b>&amp;", "{{ 7*7 }}", "');import os#", "👩\u200d💻"),
]


def test_any_name_survives_our_own_tables(tmp_path):
    write_table(tmp_path / "motes.csv", ["mote", "x_m", "y_m"], [(as_text(name), 1.234, 0) for name in NAMES])
    write_table(tmp_path / "readings.csv", ["time_s", "mote", "=lux"], [(0, as_text(n), 1) for n in NAMES])
    recording = load_recording(tmp_path)
    assert (recording.mote_names, recording.columns) == (NAMES, ["=lux"])
    assert recording.mote_indices.tolist() == list(range(len(NAMES)))
    assert not any(
        line.lstrip('"')[0] in "=+-@" for line in (tmp_path / "motes.csv").read_text("utf-8").splitlines()
    )


def test_names_that_look_alike_are_one_mote(tmp_path):
    (tmp_path / "readings.csv").write_text("time_s,mote,lux\n0,Zürich 2,1\n1,Zu\u0308rich\u00a02,2", "utf-8")
    assert load_recording(tmp_path).mote_names == ["Zürich 2"]


def test_a_row_of_totals_is_not_a_mote(tmp_path):
    (tmp_path / "motes.csv").write_text("mote,x_m,y_m\na,1,2\nb,3,4\nTotal,4,6")
    (tmp_path / "readings.csv").write_text("time_s,mote,lux\n0,a,1")
    with pytest.raises(InputError, match="line 4: 'Total' has no readings"):
        load_recording(tmp_path)
    (tmp_path / "readings.csv").write_text("time_s,mote,lux\n0,Total,1")
    assert load_recording(tmp_path).mote_names == ["a", "b", "Total"]
