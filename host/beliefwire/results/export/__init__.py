"""A run's figures and results for other programs, and a copy fit to share. docs/runs.md describes them."""
