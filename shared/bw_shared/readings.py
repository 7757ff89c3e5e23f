"""Tells a measurement of features from what a faulty sensor gives in its place."""


def is_usable(values: "list[int]", codes: "list[list[int]]") -> bool:
    """`codes` has a list for each feature: the values, such as -9999, that only say that a sensor failed."""
    return len(values) == len(codes) and not [at for at in range(len(codes)) if values[at] in codes[at]]
