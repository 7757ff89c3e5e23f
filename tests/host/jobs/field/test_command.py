"""`beliefwire field` on recordings, awkward ones included."""

import csv
import json

import pytest

from support.trials import beliefwire, write_trial

pytestmark = pytest.mark.usefixtures("micropython")

MOTES = "mote,x_m,y_m\na,0,0\nb,3,0\n=c,1,2\nd,40,0\ne,43,1\n"
READINGS = "time_s,mote,<b>heat,=flat\n0,a,20.0,7\n0,b,20.4,7\n1,d,25.1,7\n2,e,24.8,7\n9,e,99,7\n"


@pytest.fixture
def estimate(tmp_path):
    def estimate(*options, motes=MOTES, readings=READINGS, exit_code=0):
        (folder := tmp_path / "site").mkdir()
        (folder / "readings.csv").write_text(readings)
        if motes:
            (folder / "motes.csv").write_text(motes)
        return beliefwire("field", folder, *options, "--out", tmp_path / "run", exit_code=exit_code)

    return estimate


@pytest.fixture
def no_report(monkeypatch):
    for name in ("map_figure", "tree_figure"):  # they are slow to draw
        monkeypatch.setattr(f"beliefwire.jobs.field.results.{name}", lambda *_: None)


def rows_in(folder):
    return list(csv.reader((folder / "run" / "field.csv").open(encoding="utf-8")))


def test_every_mote_gets_a_row_at_the_time_asked_and_a_constant_stays_constant(estimate, tmp_path):
    estimate("--at", 5)
    header, *rows = rows_in(tmp_path)
    assert header[:3] == ["mote", "<b>heat", "'=flat"]
    assert [row[0] for row in rows] == ["a", "b", "'=c", "d", "e"]
    assert [float(row[1]) for row in rows] == pytest.approx([20, 20.4, 20.2, 25.1, 24.8], abs=0.7)
    assert [float(row[2]) for row in rows] == pytest.approx([7] * 5)
    assert [row[5] for row in rows] == ["reading", "reading", "neighbours", "reading", "reading"]
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;heat" in page and "<b>heat" not in page
    beliefwire("verify", tmp_path / "run")


def test_a_split_network_is_named(estimate, tmp_path, no_report):
    assert "network was split" in estimate("--at", 5, "--range-m", 10, "--feature", "<B>HEAT")
    assert [row[4] for row in rows_in(tmp_path)[1:]] == ["2"] * 5


def test_the_moment_may_be_a_date(estimate, tmp_path, no_report):
    rows = [f"2026-06-01T14:{minute}Z,{mote},{minute}" for minute in (10, 20, 30) for mote in "ab"]
    estimate("--at", "2026-06-01 16:25+02:00", readings="\n".join(["time,mote,t", *rows]))
    assert float(rows_in(tmp_path)[1][1]) == pytest.approx(20)


def test_a_faulty_sensor_is_named_and_spoils_no_estimate(estimate, tmp_path, no_report):
    readings = "time_s,mote,heat\n0,a,20.1\n0,b,-9999\n0,d,20.6\n0,e,20.4\n"
    assert "reading of b was left out" in estimate(readings=readings)
    assert [float(row[1]) for row in rows_in(tmp_path)[1:]] == pytest.approx([20.3] * 5, abs=0.4)


def test_a_constant_on_motes_in_one_place_verifies(estimate, tmp_path, no_report):
    estimate(motes="mote,x_m,y_m\na,1,1\nb,1,1\nc,1,1\n", readings="time_s,mote,t\n0,a,0\n0,b,0\n")
    beliefwire("verify", tmp_path / "run")


def test_a_trial_files_scales_replace_the_fit(estimate, tmp_path, no_report):
    sensor = {"kind": "adc", "inputs": [2, 3], "features": ["other", "heat"]}
    scales = {"centre": [0, 20], "noise": [5, 0.1], "smooth": [50, 0.3], "jump": [500, 1]}
    path = write_trial(tmp_path, job="field", sensor=sensor, field=scales)
    printed = estimate("--trial", path, readings="time_s,mote,heat\n0,a,21\n0,b,2100\n")
    used = json.loads((tmp_path / "run" / "summary.json").read_text())["scales"]["heat"]
    assert {key: used[key] for key in scales} == pytest.approx({key: scales[key][1] for key in scales})
    assert "reading of b was left out" in printed
    assert [float(row[1]) for row in rows_in(tmp_path)[1:]] == pytest.approx([21] * 5, abs=0.2)


@pytest.mark.parametrize(
    ("options", "files", "complaint"),
    [
        ([], {"motes": None}, "needs the motes' positions"),
        (["--at", "nan"], {}, "give seconds"),
        (["--at", "2026-06-01 14:10"], {}, "has no dates"),
        (["--at", -1], {}, "no reading by -1 s"),
        ([], {"readings": "time_s,mote,t\n0,a,1\n"}, "only 1 mote has a reading"),
        ([], {"readings": "time_s,mote,p,q,r,s,t\n0,a,1,2,3,4,5\n"}, "at most 4 features"),
        (["--feature", "wind"], {}, "no feature called 'wind'"),
        (["--bits", 40], {}, "at least 48 bits"),
        (["--bits", 9000], {}, "bits"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(estimate, tmp_path, options, files, complaint):
    assert complaint in estimate(*options, **files, exit_code=2)
    assert not (tmp_path / "run").exists()
