"""One short, unlucky trial with the real firmware, and two USB ports to collect it with."""

from types import SimpleNamespace

import pytest

from beliefwire.formats.runs.run import open_run
from beliefwire.jobs import verify
from beliefwire.rehearsal.day import command
from beliefwire.rehearsal.timing import clock_error_s
from beliefwire.trial import load_trial
from beliefwire.virtual.bench import open_bench
from beliefwire.virtual.spec import BoardSpec, Route
from support.scripted_motes import placed_trial

SENSOR = 'kind = "ryuw122"\ntx = 17\nrx = 16\npeer = "TAG00001"\nperiod_ms = 4000'
QUIRKS = {
    "gateway": {"drift_ppm": 150},
    "a1": {"drift_ppm": -150, "ticks_offset_ms": 2**30 - 60_000},
    "a2": {"drift_ppm": 120, "reboots_on_open": True},
    "a3": {"drift_ppm": -120},
}


@pytest.fixture(scope="module")
def day(tmp_path_factory, micropython):
    folder = tmp_path_factory.mktemp("day")
    path, out = placed_trial(folder).path, folder / "run"
    path.write_text(path.read_text().replace('kind = "beacon_rssi"', SENSOR))
    trial, route = load_trial(path), Route([(0, -5, 0), (200, 5, 3)])
    with open_bench(folder / "bench", real_time=False) as bench:
        boards = {}
        for name, quirks in QUIRKS.items():
            place = (trial.mote(name).position_m or (0, 0))[:2]
            boards[name] = bench.add(BoardSpec(place=place, tag=route, **quirks), micropython=True)
            trial.roster.assign(boards[name].mac, name)
        gateway, a1, a2, a3 = boards.values()
        command("flash", path)
        for board in (a1, a2, a3):
            board.unplug()

        bench.after(5, lambda: bench.sleep_laptop(170))
        bench.after(60, a2.panic)
        bench.after(90, lambda: a3.drain_battery(left_s=30))
        command("collect", path, "--out", out, "--seconds", 190)

        a1.plug_in()
        command("collect", path, "--out", out, "--erase")
        gateway.unplug()
        a1.unplug()
        bench.run_for(20)
        a3.recharge()
        a2.plug_in()
        a3.plug_in()
        command("collect", path, "--out", out, "--erase")
        run = open_run(out)
        error_s = clock_error_s(run, bench, boards)
    logs = {mote.name: run.logs[mote.number] for mote in run.manifest.motes}
    return SimpleNamespace(run=run, logs=logs, clock_error_s=error_s)


def kinds(log, kind):
    return [record for record in log.records if record.kind == kind]


def test_the_run_passes_verification(day):
    verdict = verify(day.run.folder)
    assert verdict.passed, str(verdict)
    assert len(day.run.entries("step")) > 50


def test_drifting_clocks_and_reboots_share_one_time_line(day):
    assert day.clock_error_s < 0.020


def test_the_gateway_outlasts_the_laptops_sleep_and_its_flash_fills_the_gap(day):
    log = day.logs["gateway"]
    assert kinds(log, "status")[-1].fields[0]["unprinted"] > 50
    assert [record.index for record in log.records] == list(range(len(log.records)))
    assert any("not listening" in event.text for event in log.events) and not log.faults


def test_a_panic_and_a_port_that_resets_its_board_are_new_boots(day):
    causes = [record.fields[1]["reset_cause"] for record in kinds(day.logs["a2"], "boot")]
    assert causes[-3:] == ["hard", "power", "power"]  # `collect` opens a port twice
    assert not day.logs["a2"].faults


def test_a_flat_battery_ends_a_log_that_is_whole_until_then(day):
    log = day.logs["a3"]
    last = max(log.records, key=lambda record: record.time_ms)
    assert 110_000 <= last.time_ms < 130_000 and not log.faults
    assert last.kind != "stop"
