"""Tells a measurement of features from what a faulty sensor gives in its place."""


def is_usable(values: "list[int]", features: int, codes: "list[list[int]]") -> bool:
    """`codes` only say that a sensor failed, as -9999 does. Each feature has a list, or all share one."""
    return len(values) == features and not [
        at for at in range(features) if values[at] in codes[at % len(codes)]
    ]
