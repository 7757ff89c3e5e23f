"""Puts MicroPython and a trial's firmware on boards, over USB."""
