"""Logs of the whole firmware on stand-in boards, as a day in a field leaves them."""

import json

import pytest

from beliefwire.formats.runs.manifest import Clock, Manifest, MoteEntry, save_manifest
from beliefwire.formats.runs.run import open_run
from beliefwire.jobs import verify
from support.boards import Bench, configure, tracking
from support.tampering import GAP, NOISE, failing, write_tables


def anchor(number, **changes):
    config = configure(number, sensor={"kind": "beacon_rssi", "beacon": 4}, **tracking(number))
    config["track"] |= changes
    return config


@pytest.fixture(scope="module")
def logs(probed_rack, tmp_path_factory):
    """Mote 1 loses power in mid-record. Then all restart with other settings, one after another."""
    bench = Bench(probed_rack, tmp_path_factory.mktemp("boards"))
    for config in (anchor(1), anchor(2), anchor(3), configure(4, role="beacon", beacon_ms=700)):
        bench.add(config)
        bench.run(0.3)
    bench.run(3)
    bench.call("switch_off", 1)
    torn = len(bench.console(1))
    bench.call("switch_on", 1)
    bench.run(5)  # after a power cut, it refuses frames for up to 4 s
    for number in (1, 2, 3):
        changed = anchor(number, method="kd", bits=160)
        changed["track"]["motion"] |= {"kind": "random_walk", "wander_um_per_sqrt_s": 900_000}
        (bench.folder(number) / "config.json").write_text(json.dumps(changed))
        bench.call("stop", number)
        bench.call("switch_on", number)
        bench.run(5 if number == 1 else 1.5)  # long enough to hear frames of the old model
    found = {
        number: {"log": bench.console(number), "flash": bench.flash_log(number)} for number in (1, 2, 3, 4)
    }
    console = found[1]["log"]
    found[1]["log"] = console[: torn - 9] + NOISE["brown-out"] + NOISE["boot banner"] + console[torn:]
    return found


def collected(folder, logs):
    """Every boot's clock is placed wrongly, and later boots earlier."""
    (folder / "logs").mkdir()
    motes = []
    for number, copies in logs.items():
        files = {f"logs/{number}.{suffix}": data + GAP for suffix, data in copies.items()}
        for file, data in files.items():
            (folder / file).write_bytes(data)
        clocks = {boot: Clock(start_s=1.8e9 + 77 * number - 500 * boot, rate=1.0001) for boot in range(3)}
        motes.append(
            MoteEntry(number=number, name=f"m{number}", position_m=None, logs=list(files), clocks=clocks)
        )
    settings = {"box_centre_m": [4, 4]}
    save_manifest(
        Manifest(job="track", title="day", source="boards", motes=motes, job_settings=settings), folder
    )
    write_tables(folder)
    return folder


def test_restarts_new_settings_and_unaligned_clocks_pass(logs, tmp_path):
    verdict = verify(collected(tmp_path, logs))
    assert verdict.passed, str(verdict)
    run = open_run(tmp_path)
    steps = run.entries("step")
    assert {entry.config["track"]["method"] for entry in steps} == {"compact", "kd"}
    assert {entry.record.boot for entry in steps} == {0, 1, 2} and run.entries("undecodable")
    assert f"{len(steps)} steps" in str(verdict) and "torn by a reboot" in str(verdict)


def test_a_mote_that_never_came_back_is_reported_and_passes(logs, tmp_path):
    verdict = verify(collected(tmp_path, logs | {2: {}}))
    assert verdict.passed, str(verdict)
    assert "mote m2 has no log" in str(verdict) and "could not be traced" in str(verdict)


def test_a_line_lost_from_the_console_fails_unless_the_flash_has_it(logs, tmp_path_factory):
    lines = logs[3]["log"].splitlines(keepends=True)
    lossy = {"log": b"".join(lines[:4] + lines[5:])}
    assert failing(verify(collected(tmp_path_factory.mktemp("run"), logs | {3: lossy}))) == {"Logs"}
    assert verify(collected(tmp_path_factory.mktemp("run"), logs | {3: logs[3] | lossy})).passed
