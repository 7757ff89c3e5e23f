"""Replays one walk across budgets, methods, loss rates and seeds. docs/sweep.md describes it."""
