import pytest

from beliefwire.formats.configuration.radios import emulated_radio
from beliefwire.virtual.emulator.medium import Medium, independent_loss

FRAME = bytes(24)
LISTENERS = [1, 2, 3, 4]


def medium(kind, reach=lambda *_: True):
    return Medium(emulated_radio(kind, 5, 200), reach, seed=0)


def test_a_lone_frame_reaches_all_but_its_sender_after_its_airtime():
    air = medium("espnow")
    sent = air.begin(1, FRAME, 1000)
    assert sent.end_us - 1000 == 192 + 8 * (43 + 33)
    assert air.end(sent, LISTENERS) == [2, 3, 4]


def test_lora_frames_that_overlap_destroy_each_other_and_those_that_touch_do_not():
    air = medium("lora")
    first = air.begin(1, FRAME, 0)
    assert air.deferral_us(first.end_us - 1) == 0
    second = air.begin(2, FRAME, first.end_us - 1)
    assert air.end(first, LISTENERS) == []
    third = air.begin(3, FRAME, second.end_us)
    assert (air.end(second, LISTENERS), air.end(third, LISTENERS)) == ([], [1, 2, 4])


def test_a_rival_out_of_earshot_does_no_harm_but_cannot_listen():
    air = medium("lora", lambda sender, receiver, _: (sender, receiver) != (2, 4))
    first = air.begin(1, FRAME, 0)
    air.begin(2, FRAME, 10)
    assert air.end(first, LISTENERS) == [4]


def test_espnow_defers_to_a_frame_once_it_can_be_sensed():
    air = medium("espnow")
    sent = air.begin(1, FRAME, 0)
    assert air.deferral_us(10) == 0
    assert 100 + air.deferral_us(100) >= sent.end_us + 50


def test_loss_takes_its_share():
    air = medium("espnow", independent_loss(0.3, seed=1))
    heard = sum(len(air.end(air.begin(1, FRAME, 10_000 * turn), LISTENERS)) for turn in range(2000))
    assert heard / 6000 == pytest.approx(0.7, abs=0.02)
