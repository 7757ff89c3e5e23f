"""Gathers motes' logs over USB, a few boards at a time, and makes a run of them. See docs/operating.md."""
