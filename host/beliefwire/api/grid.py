"""Checks the user's floats, and converts them to and from the motes' integers."""

from array import array
from collections.abc import Sequence
from numbers import Real
from operator import index
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beliefwire.api.mixture import Floats, Mixture
from bw_shared.cloud import MAX_PARTICLES, Cloud
from bw_shared.mixture import GRID_BITS, GRID_MAX, MAX_DIMENSIONS, Component

Integers = NDArray[np.int32]

_WEIGHT_TOTAL = 1 << 29
_SIDE_RANGE = (1e-60, 1e60)  # so that volumes and variances stay within a float's range
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def check_integer(name: str, value: SupportsIndex, least: int, most: int) -> int:
    try:
        number = index(value)
    except TypeError:
        raise ValueError(f"{name} must be an integer, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, not {number:,}")
    return number


def check_real(name: str, value: object, least: float, most: float) -> float:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def check_bounds(bounds: ArrayLike) -> Floats:
    """The box as a (d, 2) array. One dimension may be given as a bare (low, high)."""
    box = np.atleast_2d(_finite("bounds", bounds))
    if np.isnan(box).any():
        raise ValueError("bounds must not be masked")
    if box.ndim != 2 or box.shape[1] != 2 or not 1 <= len(box) <= MAX_DIMENSIONS:
        raise ValueError(f"bounds must be a (low, high) pair for each of 1 to {MAX_DIMENSIONS} axes")
    for axis, (low, high) in enumerate(box.tolist()):
        if low >= high:
            raise ValueError(f"bounds of axis {axis}: low ({low:g}) must be below high ({high:g})")
        if not _SIDE_RANGE[0] <= high - low <= _SIDE_RANGE[1]:
            raise ValueError(f"bounds of axis {axis} must be {_SIDE_RANGE[0]:g} to {_SIDE_RANGE[1]:g} apart")
    return box


def grid_unit(box: Floats) -> Floats:
    return (box[:, 1] - box[:, 0]) / (1 << GRID_BITS)


def grid_points(samples: ArrayLike, bounds: ArrayLike) -> Integers:
    """The nearest grid point to each sample that is not masked, as an (n, d) array."""
    return _unmasked(samples, bounds, None)[0]


def _unmasked(samples: ArrayLike, bounds: ArrayLike, weights: ArrayLike | None) -> tuple[Integers, Floats]:
    """The grid points and shares of the samples whose weight and coordinates are all unmasked."""
    box = check_bounds(bounds)
    points = _finite("samples", samples)
    if points.size == 0:
        raise ValueError("samples is empty")
    if points.ndim == 1 and len(box) == 1:
        points = points[:, None]
    if points.ndim != 2 or points.shape[1] != len(box):
        raise ValueError(f"samples must have shape (n, {len(box)}) to match the bounds, not {points.shape}")
    given = np.ones(len(points)) if weights is None else _finite("weights", weights)
    if given.shape != (len(points),):
        raise ValueError(f"weights must have shape ({len(points)},), one for each sample, not {given.shape}")
    kept = ~(np.isnan(points).any(axis=1) | np.isnan(given))
    if not kept.any():
        raise ValueError("every sample is masked")
    outside = ((points < box[:, 0]) | (points > box[:, 1])) & kept[:, None]
    if outside.any():
        row, axis = np.argwhere(outside)[0]
        raise ValueError(
            f"sample {row} is outside the bounds: {points[row, axis]} on axis {axis}"
            f" is not within {box[axis, 0]} to {box[axis, 1]}"
        )
    rounded = np.rint((points[kept] - box[:, 0]) / grid_unit(box)).clip(0, GRID_MAX).astype(np.int32)
    return rounded, _shares(np.where(kept, given, 0))[kept]


def grid_particles(
    samples: ArrayLike, bounds: ArrayLike, weights: ArrayLike | None = None
) -> tuple[Integers, Integers]:
    """At most MAX_PARTICLES grid points (n, d) and their integer weights (n,), as a Cloud takes them."""
    return _thinned(*_unmasked(samples, bounds, weights))


def _thinned(points: Integers, shares: Floats) -> tuple[Integers, Integers]:
    points, shares = points[shares > 0], shares[shares > 0]
    if len(points) > MAX_PARTICLES:
        # One pick from each equal slice of the weight. Varying its place in the slice keeps input that
        # repeats with some period, such as interleaved chains, from being picked at one phase only.
        slices = np.arange(MAX_PARTICLES)
        places = (slices + (0.5 + slices * _GOLDEN_RATIO) % 1) / MAX_PARTICLES
        points = points[np.searchsorted(np.cumsum(shares)[:-1], places, side="right")]
        shares = _shares(np.ones(MAX_PARTICLES))
    return points, np.rint(shares * _WEIGHT_TOTAL).astype(np.int32)


def to_arrays(
    samples: ArrayLike, bounds: ArrayLike, weights: ArrayLike | None = None
) -> tuple["array[int]", "array[int]"]:
    points, shares = _thinned(*_without_repeats(*_unmasked(samples, bounds, weights)))
    return array("i", points.tobytes()), array("i", shares.tobytes())


def to_cloud(samples: ArrayLike, bounds: ArrayLike, weights: ArrayLike | None = None) -> Cloud:
    points, shares = to_arrays(samples, bounds, weights)
    return Cloud(points, shares, len(points) // len(shares))


def to_mixture(components: Sequence[Component], bounds: ArrayLike) -> Mixture:
    box = check_bounds(bounds)
    unit = grid_unit(box)
    factors = np.array([[row + [0] * (len(box) - len(row)) for row in c.factor] for c in components])
    return Mixture.from_factors(
        np.array([c.weight for c in components], dtype=float),
        box[:, 0] + unit * np.array([c.mean for c in components]),
        unit[:, None] * factors,
    )


def _without_repeats(points: Integers, shares: Floats) -> tuple[Integers, Floats]:
    """If that leaves few enough, so that thinning cannot miss a rare value or give it too much weight."""
    if len(points) <= MAX_PARTICLES:
        return points, shares
    numbers: dict[bytes, int] = {}
    places = []
    for point in points:
        places.append(numbers.setdefault(point.tobytes(), len(numbers)))
        if len(numbers) > MAX_PARTICLES:
            return points, shares
    distinct = np.frombuffer(b"".join(numbers), np.int32).reshape(len(numbers), -1)
    return distinct, np.asarray(np.bincount(places, shares), float)


def _shares(shares: Floats) -> Floats:
    if shares.min() < 0:
        raise ValueError(f"weight {shares.argmin()} is negative")
    if shares.max() == 0:
        raise ValueError("the weights are all zero")
    with np.errstate(under="ignore"):
        shares = shares / shares.max()  # first, since their sum may overflow
        normalised: Floats = shares / shares.sum()
    return normalised


def _finite(name: str, values: ArrayLike) -> Floats:
    """NaN where a value is masked."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("some are complex")
        numbers: np.ma.MaskedArray = np.ma.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None
    if not np.isfinite(numbers.compressed()).all():
        raise ValueError(f"{name} must be finite, but there is a NaN or an infinity")
    return np.asarray(numbers.filled(np.nan))
