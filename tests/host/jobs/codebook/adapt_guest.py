"""Runs d-KL's local update with either kernel."""

from array import array

from bw_shared.kernels.adapt import adapt


def with_viper(book, features, points, width, dof, rate):
    book, size = array("i", book), len(book) // features
    for at in range(0, len(points), features):
        adapt(book, size, features, array("H", points), at, width, dof, rate, array("i", [0] * 2 * size))
    return list(book)


def with_ulab(book, features, points, width, dof, rate, module=None):
    if module is None:
        from bw_shared.kernels import ulab_adapt as module
    book, starts = array("i", book), list(range(0, len(points), features))
    module.adapt_batch(book, features, array("H", points), starts, width, dof, rate)
    return list(book)
