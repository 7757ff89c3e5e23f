"""Fit a tracking model to a recording that has truth. docs/tracking.md explains the method."""
