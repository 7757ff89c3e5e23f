"""Runs inside the virtual boards' MicroPython, beneath their firmware."""
