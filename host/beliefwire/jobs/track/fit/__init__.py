"""Judges, without truth, whether a track can be believed. docs/verification.md has the checks."""
