"""Choices and remedies that need no board."""

import pytest

from beliefwire.deploy.flashing import esptool
from beliefwire.deploy.flashing.naming import choose_mote
from beliefwire.errors import InputError
from support.trials import make_trial

MACS = [f"24:6f:28:00:00:0{n}" for n in range(5)]
LOST_LINE = "Changing baud rate to 460800...\nA fatal error occurred: The chip stopped responding."


def test_boards_take_the_free_motes_in_order_until_none_is_left(tmp_path):
    trial = make_trial(tmp_path)
    for mac in MACS[:4]:
        trial.roster.assign(mac, choose_mote(trial, mac, "ESP32-S3", None).name)
    assert list(trial.roster.names().values()) == ["a1", "a2", "a3", "beacon"]
    assert choose_mote(trial, MACS[1], "ESP32-S3", None).name == "a2"
    with pytest.raises(InputError, match="has its board already"):
        choose_mote(trial, MACS[4], "ESP32-S3", None)


def test_two_kinds_of_board_on_one_chip_are_not_guessed(tmp_path):
    trial = make_trial(tmp_path, [{"board": "xiao-s3-wio"}, {"board": "t3"}, {}])
    assert choose_mote(trial, MACS[0], "ESP32", None).name == "a2"
    with pytest.raises(InputError, match="a heltec-v3 or a xiao-s3-wio"):
        choose_mote(trial, MACS[0], "ESP32-S3", None)


@pytest.mark.parametrize(
    ("output", "bauds", "remedy"),
    [
        ("Fatal error: Failed to connect to ESP32: Wrong boot mode detected (0x13)!", [460_800], "Hold BOOT"),
        ("Fatal error: Failed to connect to ESP32: No serial data received.", [460_800], "No ESP32 answers"),
        (LOST_LINE, [460_800, 115_200], "shorter cable"),
        (
            "Changing baud rate to 460800...\nKeyboardInterrupt: Run cancelled by user.",
            [460_800],
            "cancelled",
        ),
    ],
    ids=["boot mode", "silence", "poor line", "Ctrl-C"],
)
def test_esptools_failures_get_a_remedy_and_a_poor_line_a_slower_try(monkeypatch, output, bauds, remedy):
    tried = []
    monkeypatch.setattr(esptool, "_run_at", lambda baud, *_: tried.append(baud) or (2, output))
    with pytest.raises(InputError, match=remedy):
        esptool.read_flash("unused", 0, 16)
    assert tried == bauds
