"""Judges, without truth, whether a track can be believed. docs/fit.md has the checks and their limits."""
