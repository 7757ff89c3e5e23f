"""Replays one walk across budgets, methods, loss rates and seeds. docs/runs.md describes it."""
