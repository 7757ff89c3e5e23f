from random import Random
from statistics import mean, stdev

import pytest

from beliefwire.virtual.agenda import Agenda
from beliefwire.virtual.air import Air, AirSettings, Transmission

AIRTIME_US = 1000


class Row(Agenda):
    """Motes 1 to 4, 10 m apart."""

    def __init__(self, **settings):
        super().__init__()
        self.air = Air(self, AirSettings(**settings), self, Random)
        self.heard = {}

    def listeners(self):
        return [1, 2, 3, 4]

    def position_m(self, number, time_us):
        return 6 * number, 8 * number

    def deliver(self, sent, receivers):
        self.heard[sent] = receivers

    def play(self, *starts):
        """Each is a time, a sender and a channel. Returns who got each frame."""
        self.sent = [Transmission(sender, channel, b"frame", AIRTIME_US) for _, sender, channel in starts]
        for (time_us, _, _), sent in zip(starts, self.sent, strict=True):
            self.at(time_us, self.air.send, sent)
        self.run_until(10**9)
        return [self.heard[sent] for sent in self.sent]


OVERLAPPING = (0, 1, "lora"), (AIRTIME_US - 1, 2, "lora")


def test_a_lone_frame_reaches_all_but_its_sender_after_its_airtime():
    row = Row()
    assert row.play((500, 1, "lora")) == [[2, 3, 4]]
    assert row.sent[0].end_us == 500 + AIRTIME_US


def test_lora_frames_that_overlap_destroy_each_other_and_those_that_touch_do_not():
    assert Row().play(*OVERLAPPING, (2 * AIRTIME_US - 1, 3, "lora")) == [[], [], [1, 2, 4]]


def test_channels_do_not_disturb_each_other():
    assert Row().play((0, 1, "lora 868"), (0, 2, "lora 869")) == [[2, 3, 4], [1, 3, 4]]


@pytest.mark.parametrize(
    ("settings", "heard"),
    [
        ({"reach": lambda sender, receiver, _: (sender, receiver) != (2, 4)}, [[4], []]),
        ({"range_m": 20}, [[], [4]]),
        ({"sensitivity_dbm": -73}, [[], [4]]),  # -72.5 dBm at 20 m
        ({"collisions": False}, [[3, 4], [3, 4]]),
        ({"half_duplex": False}, [[2], [1]]),
    ],
)
def test_a_rival_out_of_earshot_does_no_harm_but_cannot_listen(settings, heard):
    assert Row(**settings).play(*OVERLAPPING) == heard


def test_espnow_defers_to_a_frame_once_it_can_be_sensed():
    row = Row()
    heard = row.play(*[(10_000 * turn, sender, "espnow") for turn in range(1000) for sender in (1, 2)])
    gaps_us = [abs(one.start_us - other.start_us) for one, other in zip(*[iter(row.sent)] * 2, strict=True)]
    assert all(gap_us == 0 or gap_us >= AIRTIME_US + 50 for gap_us in gaps_us)
    assert heard.count([]) == 2 * gaps_us.count(0) == pytest.approx(2000 / 32, rel=0.4)
    assert Row(carrier_sense=False).play((0, 1, "espnow"), (900, 2, "espnow")) == [[], []]


def test_loss_takes_its_share():
    heard = Row(loss=0.3).play(*[(10_000 * turn, 1, "espnow") for turn in range(2000)])
    assert sum(map(len, heard)) / 6000 == pytest.approx(0.7, abs=0.02)


def test_strength_falls_with_distance_and_has_its_noise():
    air = Row(dbm_at_1_m=-30, exponent=3, noise_db=4).air
    levels_dbm = [air.rssi_dbm(Transmission(1, "lora", b"", 0), 2) for _ in range(2000)]
    assert (mean(levels_dbm), stdev(levels_dbm)) == pytest.approx((-60, 4), abs=0.25)
