"""Seeded runs of the whole firmware under faults, judged by what can be seen from outside it."""
