from beliefwire.bench.scale import measure, write_walk
from beliefwire.jobs.track import collected
from support.trials import beliefwire


def test_two_hundred_motes_track(micropython):
    measured = measure(200, 260)
    assert measured["rmse_m"] < 1.5 and 30 < measured["peak_mb"] < 1000 and measured["cpu_s"] > 0


def test_past_a_limit_nothing_is_replayed(tmp_path, monkeypatch):
    monkeypatch.setattr(collected, "MAX_READINGS", 300)
    for motes, readings, cause in (255, 300, "limit of 254 motes"), (8, 301, "one replay is 300"):
        write_walk(tmp_path, motes, readings)
        for command in "replay", "sweep":
            assert cause in beliefwire(command, tmp_path, "--out", tmp_path / "out", exit_code=2)
            assert not (tmp_path / "out").exists()
