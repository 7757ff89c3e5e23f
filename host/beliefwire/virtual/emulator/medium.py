"""The shared radio channel: airtime, carrier sense, collisions and loss."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bw_shared.airtime import airtime_us

# 802.11b, which carries ESP-NOW: a quiet gap, then one of 32 slots if the channel was busy.
_DIFS_US = 50
_SLOT_US = 20
_SLOTS = 32

# Frames that wait while a mote computes. LoRa radios hold one; ESP-NOW's default buffer holds about 50.
QUEUE_FRAMES = {"espnow": 50, "lora": 1}

Reach = Callable[[int, int, int], bool]
"""Whether a frame from the first mote gets through to the second at a time in µs, collisions aside."""


def independent_loss(probability: float, seed: int) -> Reach:
    rng = random.Random(f"loss {seed}")
    return lambda _sender, _receiver, _time_us: rng.random() >= probability


@dataclass
class Transmission:
    sender: int
    frame: bytes
    start_us: int
    end_us: int
    overlapping: list["Transmission"] = field(default_factory=list, repr=False)


class Medium:
    """ESP-NOW defers to a busy channel and collides only within one slot; LoRa talks over others.

    A receiver gets neither of two frames that overlap and both reach it, and nothing while it sends.
    """

    def __init__(self, radio: dict[str, Any], reach: Reach, seed: int) -> None:
        self._radio = radio
        self._reach = reach
        self._rng = random.Random(f"medium {seed}")
        self._on_air: list[Transmission] = []

    def deferral_us(self, now_us: int) -> int:
        """How long a radio that wants to send now must wait before it tries again."""
        if self._radio["kind"] != "espnow":
            return 0
        heard_until_us = max(
            (each.end_us for each in self._on_air if each.start_us + _SLOT_US <= now_us), default=0
        )
        if heard_until_us <= now_us:
            return 0
        return heard_until_us - now_us + self.access_delay_us()

    def access_delay_us(self) -> int:
        return _DIFS_US + _SLOT_US * self._rng.randrange(_SLOTS) if self._radio["kind"] == "espnow" else 0

    def begin(self, sender: int, frame: bytes, now_us: int) -> Transmission:
        transmission = Transmission(sender, frame, now_us, now_us + airtime_us(self._radio, len(frame)))
        for other in self._on_air:
            if other.end_us > now_us:
                other.overlapping.append(transmission)
                transmission.overlapping.append(other)
        self._on_air.append(transmission)
        return transmission

    def end(self, transmission: Transmission, listeners: list[int]) -> list[int]:
        """Which of the listeners got the frame."""
        self._on_air = [each for each in self._on_air if each is not transmission]
        rivals, transmission.overlapping = [other.sender for other in transmission.overlapping], []
        return [
            listener
            for listener in listeners
            if listener != transmission.sender
            and listener not in rivals
            and self._reach(transmission.sender, listener, transmission.end_us)
            and not any(self._reach(rival, listener, transmission.end_us) for rival in rivals)
        ]
