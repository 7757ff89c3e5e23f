"""Runs the whole firmware through one scenario of a fault campaign after another."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from beliefwire.rehearsal.campaign.guest.storm import Storm

_storm: "Storm"


def setup(folders: "list[str]") -> None:
    """Where the stand-ins and the campaign's world are."""
    sys.path[:0] = folders
    sys.modules["gc"] = __import__("shared_heap")


def begin(seed: int, specs: "list[Any]", events: "list[Any]") -> None:
    global _storm
    from bw_firmware.main import Firmware

    _storm = __import__("storm").Storm(seed, specs, events, Firmware)


def run(until_us: int, known_frames: int) -> "dict[str, Any]":
    _storm.run(until_us)
    return {
        "frames": [
            [sender, start_us, end_us - start_us, data.hex()]
            for end_us, start_us, sender, _, data in _storm.air.genuine[known_frames:]
        ],
        "struck": [event[:3] for event in _storm.struck],
        "over": _storm.is_over(),
        "powered": [mote for mote, board in _storm.boards.items() if board.powered],
    }


def finish() -> "list[list[Any]]":
    """Cut everyone's power. Returns each mote's number, lives, flash log and accepted frames."""
    for board in _storm.boards.values():
        board.time_us = max(board.time_us, _storm.now_us)
        board.end_life("power cut", 0)
        board.collect_log()
    return [[mote, each.lives, each.stored_log, each.accepted] for mote, each in _storm.boards.items()]
