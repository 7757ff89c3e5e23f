"""Runs on MicroPython, whose `deflate` is the board's."""

import sys


def receive(config, message_hex):
    sys.modules["esp32"] = sys  # imported on the way, and never used
    from bw_firmware.settings import changed_config

    return changed_config(config, bytes.fromhex(message_hex))
