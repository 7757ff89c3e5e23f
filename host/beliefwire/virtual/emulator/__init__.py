"""Runs the firmware of many motes in virtual time, joined by a radio medium."""
