"""An afternoon's clocks, made up so that the truth is known."""

import numpy as np
import pytest

from beliefwire.deploy.collecting.clocks import align
from beliefwire.formats.runs.records import Record

NOON_UTC_S = 1_800_000_000
HOURS_S = 3 * 3600


class Boot:
    def __init__(self, mote, number, start_s, end_s, drift_ppm):
        self.key, self.start_s, self.end_s, self.rate = (mote, number), start_s, end_s, 1 + drift_ppm / 1e6

    def own_ms(self, time_s):
        return int(1000 * (time_s - self.start_s) * self.rate)

    def record(self, time_s, kind, *fields):
        return Record(*self.key, 0, self.own_ms(time_s), kind, list(fields))


def afternoon(rng):
    """Six motes that hear only their neighbours in a chain. One reboots, and some frames are late."""
    boots = [Boot(mote, 7, rng.uniform(-99, 0), HOURS_S, rng.uniform(-40, 40)) for mote in range(1, 7)]
    boots[4].end_s = 4000
    boots.append(Boot(5, 8, 4003, HOURS_S, (boots[4].rate - 1) * 1e6))
    records = []
    for counter, time_s in enumerate(np.arange(0, HOURS_S, 8.0)):
        running = [boot for boot in boots if boot.start_s < time_s < boot.end_s]
        sender = running[counter % len(running)]
        records.append(sender.record(time_s, "sent", counter))
        for boot in running:
            if abs(boot.key[0] - sender.key[0]) == 1 and rng.random() > 0.3:
                late_s = rng.uniform(0, 0.4 if rng.random() < 0.05 else 0.002)
                records.append(boot.record(time_s + late_s, "heard", sender.key[0], counter, -80))
    return boots, records


def arrivals(boot, times_s, rng):
    return [(boot.key, boot.own_ms(t), NOON_UTC_S + t + 0.003 + rng.exponential(0.02)) for t in times_s]


@pytest.mark.parametrize("listened_s", [np.arange(0, HOURS_S, 10), np.r_[0:60:1, HOURS_S - 60 : HOURS_S : 1]])
def test_every_boot_lands_within_20_ms_of_utc(listened_s):
    rng = np.random.default_rng(0)
    boots, records = afternoon(rng)
    alignment = align(records, arrivals(boots[0], listened_s, rng), NOON_UTC_S)
    assert not alignment.untied
    for boot in boots:
        for time_s in (boot.start_s, boot.end_s):
            fitted_s = alignment.clocks[boot.key].time_s(boot.own_ms(time_s))
            assert abs(fitted_s - NOON_UTC_S - time_s) < 0.020


def test_a_short_spell_on_usb_is_not_taken_for_a_drift():
    rng = np.random.default_rng(1)
    boots, records = afternoon(rng)
    alignment = align(records, arrivals(boots[0], np.arange(HOURS_S - 90, HOURS_S, 10), rng), NOON_UTC_S)
    mean_drift = np.mean([boot.rate - 1 for boot in boots])
    for boot in boots:
        assert alignment.clocks[boot.key].rate * boot.rate - 1 == pytest.approx(mean_drift, abs=2e-6)


def test_a_boot_that_met_nobody_is_named_and_overlaps_no_other():
    rng = np.random.default_rng(2)
    boots, records = afternoon(rng)
    alone = Boot(3, 6, 0, 500, 0)
    alignment = align([*records, alone.record(500, "stop")], arrivals(boots[0], [100], rng), NOON_UTC_S)
    assert alignment.untied == [alone.key]
    assert alignment.clocks[alone.key].time_s(500_000) < NOON_UTC_S + min(boot.start_s for boot in boots)
