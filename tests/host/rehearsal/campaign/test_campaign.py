"""A few seeds of the fault campaign, and broken firmware that each of its checks must catch."""

import re
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from beliefwire.cli import main
from beliefwire.rehearsal.campaign.checks import CHECKS, complaints
from beliefwire.rehearsal.campaign.rig import GUEST, open_rig, play
from beliefwire.rehearsal.campaign.scenario import draw_scenario
from support.boards import records_in

ESPNOW, TEN_PERCENT, AS923 = 5, 1, 9  # seeds

# The check that must fail, a seed, and an attribute of the mote code with what takes its place.
SABOTAGE = {
    "no leader yields": ("stuck network", ESPNOW, "bw_shared.track.job:replaces", "lambda *_: False"),
    "the old leader is waited for": (
        "stuck network",
        ESPNOW,
        "bw_shared.track.job:TrackJob._wait_ms",
        "lambda job, *_: 10**6 if job._held and job._held.sender != job._filter._mote else 0",
    ),
    "a reboot forgets the airtime": (
        "duty-cycle breach",
        AS923,
        "bw_shared.airtime:DutyAccount.__init__",
        "lambda duty, radio, _: real(duty, radio, -10**6) or setattr(duty, 'longest_period_ms', 0)",
    ),
    "frames are spaced too closely": (
        "duty-cycle breach",
        TEN_PERCENT,
        "bw_shared.airtime:period_ms",
        "lambda *arguments: real(*arguments) // 2",
    ),
    "any channel will do": (
        "dwell-time breach",
        AS923,
        "bw_shared.airtime:airtime_us",
        "lambda *arguments: min(real(*arguments), 70_000)",
    ),
    "the tag is ignored": (
        "accepted forgery",
        ESPNOW,
        "bw_firmware.link:unseal",
        "lambda cipher, data: real(cipher, data) or (int.from_bytes(data[1:6], 'big'), data[:1] + b'\\x0f')",
    ),
    "a reboot forgets the peers": (
        "accepted replay",
        ESPNOW,
        "bw_firmware.counters:Counters.__init__",
        "lambda counters, state, trial: real(counters, state, trial) or counters._last.clear()",
    ),
    "counters start afresh": (
        "reused nonce",
        ESPNOW,
        "bw_firmware.counters:Counters.take",
        "lambda counters, _: setattr(counters, 'used', getattr(counters, 'used', 0) + 1) or counters.used",
    ),
    "flushes come late": (
        "lost record",
        ESPNOW,
        "bw_firmware.flash_log:FlashLog.write",
        "lambda log, ms, line: real(log, 0, line) or setattr(log, 'due_ms', log.due_ms and ms + 1500)",
    ),
    "a radio fault is not handled": (
        "unexpected crash",
        ESPNOW,
        "bw_firmware.radios.supervisor:Supervisor._give_up",
        "None",
    ),
}
PATCH = """
_undo = []

def patch(target, replacement):
    import bw_firmware.main

    module, path = target.split(":")
    owner, names = __import__(module, None, None, ("*",)), path.split(".")
    for name in names[:-1]:
        owner = getattr(owner, name)
    real = getattr(owner, names[-1])
    _undo[:] = [owner, names[-1], real]
    setattr(owner, names[-1], eval(replacement, {"real": real}))

def unpatch():
    setattr(*_undo)
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    guest = tmp_path_factory.mktemp("campaign") / "patchable.py"
    guest.write_text(GUEST.read_text() + PATCH)
    with open_rig(guest) as worker:
        yield worker


@contextmanager
def sabotaged(rig, target, replacement):
    rig.call("patch", target, replacement)
    try:
        yield
    finally:
        rig.call("unpatch")


def faults(*arguments):
    return CliRunner().invoke(main, ["faults", *map(str, arguments)])


def test_the_firmware_comes_through_every_kind_of_fault():
    result = faults("--runs", 15)
    assert result.exit_code == 0, result.output
    counts = dict(re.findall(r"^  (\D+?) +(\d+)$", result.stdout, re.MULTILINE))
    assert [counts.pop(name) for name in CHECKS] == ["0"] * len(CHECKS)
    assert len(counts) == 12
    assert "0" not in counts.values()


@pytest.mark.parametrize("name", SABOTAGE)
def test_broken_firmware_fails_its_check(rig, name):
    """The fault that shows it may not strike in every run, so a few seeds of one band are tried."""
    check, first_seed, *patch = SABOTAGE[name]
    scenarios = map(draw_scenario, range(first_seed, first_seed + 50, 5))
    with sabotaged(rig, *patch):
        assert any(check in complaints(each, play(rig, each)) for each in scenarios)


def test_every_check_has_been_seen_to_fail():
    assert {check for check, *_ in SABOTAGE.values()} == CHECKS.keys()


def test_a_seed_gives_the_same_run_whatever_ran_before(rig):
    scenario = draw_scenario(TEN_PERCENT)
    play(rig, draw_scenario(ESPNOW))
    with open_rig() as fresh:
        alone = play(fresh, scenario)
    assert len(alone.frames) > 20
    assert play(rig, scenario).frames == alone.frames


def test_one_seed_is_replayed_with_its_time_line_and_logs(tmp_path):
    result = faults("--seed", ESPNOW, "--out", tmp_path / "logs")
    assert result.exit_code == 0
    assert "partition for" in result.stdout
    assert "mote 1 leads" in result.stdout
    assert records_in((tmp_path / "logs" / "1-flash.log").read_bytes(), "step")


def test_a_failure_names_the_command_that_replays_it(monkeypatch):
    monkeypatch.setitem(CHECKS, "unexpected crash", lambda *_: iter(["it broke"]))
    result = faults("--first-seed", ESPNOW, "--runs", 1)
    assert result.exit_code == 1
    assert f"beliefwire faults --seed {ESPNOW}" in result.stdout


def test_logs_are_kept_of_one_run_only(tmp_path):
    assert faults("--out", tmp_path / "logs").exit_code == 2
