"""Motes with a trial's tables, as boards have them, in a field that changes while some of them fail."""

import numpy as np
import pytest

from beliefwire.formats.configuration.features import run_features
from beliefwire.formats.runs.run import open_run
from beliefwire.jobs import verify
from beliefwire.jobs.field.outcome import Outcome
from support.field_sites import live, site, write_tables
from support.trials import make_trial

pytestmark = pytest.mark.usefixtures("micropython")

PERIOD_S = 5
POSITIONS_M = [[0, 0], [2, 0], [0, 2], [9, 0], [11, 0], [9, 2], [4.6, 0]]
SCALES = {"centre": 15, "noise": 0.1, "smooth": 0.2, "jump": 0.5}


def outcome_after(tmp_path, reading, rounds=26, unplugged=(), every=1):
    """All read 10 for three rounds. Then those `unplugged` die, and mote n reads `reading(n)`, or nothing."""
    anchors = [{"x_m": x_m, "y_m": y_m} for x_m, y_m in POSITIONS_M]
    sensor = {"kind": "numbers", "tx": 4, "rx": 5, "features": ["heat"], "period_ms": 1000 * PERIOD_S}
    trial = make_trial(tmp_path, job="field", sensor=sensor, field=SCALES, anchors=anchors)
    snapshot = site(len(anchors), hidden=range(1, len(anchors)))
    snapshot.settings = [trial.setup.settings[mote.number] for mote in trial.motes if mote.role == "anchor"]
    snapshot.features, snapshot.values[:] = run_features(trial.job_settings), np.nan
    with live(snapshot, tmp_path / "run") as (network, _):
        for turn in range(rounds):
            for number in unplugged if turn == 3 else ():
                network.cut_power(number)
            for number in range(1, len(anchors) + 1):
                value = reading(number) if turn >= 3 else 10 if number < len(anchors) else None
                if value is not None and not turn % every:
                    network.sense(number, [round(1000 * value)])
            network.run_until(network.now_us + PERIOD_S * 1_000_000)
    return Outcome(open_run(tmp_path / "run"))


def means_and_bases(outcome):
    return [each.mean[0] for each in outcome.estimates], [each.basis for each in outcome.estimates]


@pytest.mark.parametrize("failure", [None, -9999, -127])
def test_a_dead_sensor_fades_away(tmp_path, failure):
    means, bases = means_and_bases(outcome_after(tmp_path, lambda number: failure if number == 2 else 25))
    assert means == pytest.approx([25] * 7, abs=0.3)
    assert bases == ["reading", "neighbours", *["reading"] * 5]
    write_tables(tmp_path / "run")
    assert (verdict := verify(tmp_path / "run")).passed, str(verdict)


@pytest.mark.parametrize("unplugged", [(1,), (4, 5, 6)])
def test_nothing_of_a_dead_mote_or_group_stays(tmp_path, unplugged):
    """Mote 7 has no sensor, and borrows from both groups."""
    outcome = outcome_after(tmp_path, lambda number: 25 if number < 7 else None, unplugged=unplugged)
    means, bases = means_and_bases(outcome)
    assert means == pytest.approx([25] * 7, abs=0.3)
    assert tuple(number for number, basis in enumerate(bases, 1) if basis == "parent") == unplugged


def test_when_every_sensor_is_dead_there_is_no_estimate(tmp_path):
    assert set(means_and_bases(outcome_after(tmp_path, lambda _: None, rounds=30))[1]) == {"none"}


def test_a_sensor_with_a_slower_pace_of_its_own_is_not_overdue(tmp_path):
    assert set(means_and_bases(outcome_after(tmp_path, lambda _: 10, rounds=24, every=6))[1]) == {"reading"}


@pytest.mark.parametrize(("spots", "value"), [((2,), 60), ((1,), 30), ((4, 5), -2)])
def test_an_extreme_moves_no_neighbour_under_fixed_scales(tmp_path, spots, value):
    outcome = outcome_after(
        tmp_path, lambda number: None if number == 3 else value if number in spots else 10, 8
    )
    expected = [value if number in spots else 10 for number in range(1, 8)]
    assert means_and_bases(outcome)[0] == pytest.approx(expected, abs=0.15)
