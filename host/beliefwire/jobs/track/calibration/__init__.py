"""Fit a tracking model to a recording that has truth. docs/recordings.md explains the method."""
