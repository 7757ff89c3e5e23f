"""Tells an extreme reading that is news from a glitch, and from a sensor that is stuck."""

import numpy as np

from beliefwire.api.mixture import Floats

JUDGED_READINGS = 3

_CLOSE_SHARE = 0.1
_RISING_SHARE = 0.25
# Real values too, so they count only when repeated exactly: the ends of ranges, and a DS18B20 that has reset.
_STUCK_VALUES = (0, -40, -99, -128, 85, 255, 999, 999.9, 1023, 4095)
_ABSURD_CENTRES = 10
_ABSURD_JUMPS = 1000


def is_news(readings: Floats, centre: Floats, jump: Floats) -> bool:
    """Whether the latest of a mote's readings is borne out, in the feature that lies farthest off."""
    axis = int(np.argmax(np.abs(readings[-1] - centre) / jump))
    recent = readings[-JUDGED_READINGS:, axis]
    offset = recent[-1] - centre[axis]
    if len(recent) < 2 or not offset:
        return False
    shares = (recent[:-1] - centre[axis]) / offset
    if recent[-2] != recent[-1] and abs(shares[-1] - 1) < _CLOSE_SHARE:
        return True
    if len(recent) < JUDGED_READINGS or shares.min() < _RISING_SHARE:
        return False
    is_absurd = abs(offset) > max(_ABSURD_CENTRES * abs(centre[axis]), _ABSURD_JUMPS * jump[axis])
    return bool(np.ptp(recent) or not (is_absurd or np.isclose(recent[-1], _STUCK_VALUES).any()))
