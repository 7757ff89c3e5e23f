from types import SimpleNamespace

import pytest

from beliefwire.errors import InputError
from beliefwire.formats.trial import roster
from support.trials import make_trial

OLD, NEW = "24:6f:28:00:00:01", "24:6f:28:00:00:02"
MOST_COUNTS_PER_S = 1000


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=1_800_000_000, ctime=str)
    clock.time = lambda: clock.now_s
    monkeypatch.setattr(roster, "time", clock)
    return clock


def test_a_renamed_mote_keeps_its_board(tmp_path):
    make_trial(tmp_path).roster.assign(OLD, "a2")
    assert make_trial(tmp_path, [{}, {"name": "gate"}, {}]).roster.names() == {OLD: "gate"}


def test_a_later_flashing_starts_above_all_that_a_mote_can_have_counted(tmp_path, clock):
    trial = make_trial(tmp_path)
    first = trial.roster.next_counter()
    clock.now_s += 60
    assert trial.roster.next_counter() > first + 60 * MOST_COUNTS_PER_S


def test_a_replaced_board_that_runs_on_stays_below_its_successor(tmp_path, clock):
    trial = make_trial(tmp_path)
    trial.roster.assign(OLD, "a1")
    old = trial.roster.next_counter()
    trial.roster.assign(OLD, "a1")
    assert trial.roster.next_counter() == old
    trial.roster.assign(NEW, "a1")
    assert trial.roster.names() == {NEW: "a1"}
    assert trial.roster.next_counter() > old + 49 * 86_400 * MOST_COUNTS_PER_S


def test_a_counter_seen_on_a_board_is_never_given_again(tmp_path, clock):
    trial = make_trial(tmp_path)
    used = trial.roster.next_counter() + 10**9
    trial.roster.next_counter(used)
    assert trial.roster.next_counter() > used
    with pytest.raises(InputError, match="run out of nonces"):
        trial.roster.next_counter(2**40 - 1)


def test_a_wrong_clock_is_refused(tmp_path, clock):
    trial = make_trial(tmp_path)
    trial.roster.next_counter()
    clock.now_s -= 10
    with pytest.raises(InputError, match="clock is behind"):
        trial.roster.next_counter()
    clock.now_s = 0
    with pytest.raises(InputError, match="Set this computer's clock"):
        make_trial(tmp_path / "other").roster.next_counter()
