"""Expands the parts of a `compact` message into Gaussians, in floats, after docs/messages-compact.md."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.reference.messages.compact_fields import Arc, Fields, LaterAxis, read_fields
from beliefwire.reference.messages.components import GRID_UNITS, Components
from beliefwire.reference.messages.stream import Stream

_TOTAL_WEIGHT = 65000
_TAIL_WIDENING = 2.5
_ONE = 2**14
_OVERLAP = 0.55  # a piece's deviation over their spacing
# The proportions of evenly spaced tangents to a parabola, and the curvature that gives them unit variance.
_PROFILES = (((2, 7, 10, 7, 2), 9565.5), ((3, 6, 7, 8, 7, 6, 3), 4653.0), ((1, 1, 1, 1, 1, 1, 1), 3992.6))


@cache
def bend_profile(number: int) -> tuple[list[int], int, Floats]:
    """In Q14: the pieces' shares, their deviation, and the rows `along`, `across` and `slope`."""
    counts, curvature = _PROFILES[number]
    places = np.arange(len(counts)) - len(counts) // 2
    mean_square = np.average(places**2, weights=counts)
    spacing = _ONE / np.sqrt(mean_square + _OVERLAP**2)
    rows = [spacing * places, curvature * (places**2 - mean_square), 2 * _OVERLAP * curvature * places]
    shares = [_ONE * count // sum(counts) for count in counts]
    return shares, round(_OVERLAP * spacing), np.rint(rows)


@dataclass(frozen=True)
class _Gaussians:
    """`means` is (K, d), and `factors` (K, d, d) are lower Cholesky factors."""

    means: Floats
    factors: Floats


def read_compact(stream: Stream, dimensions: int) -> Components:
    fields = read_fields(stream, dimensions)
    squares = [precision**2 for precision in fields.precisions]
    pieces: list[tuple[int, Floats, Floats]] = []
    tails = []
    for square, (shares, own, gaussian) in zip(squares, _parts(fields, squares), strict=True):
        weight = square * _TOTAL_WEIGHT // sum(squares)
        tail_weight = weight >> fields.tail + 1 if fields.tail else 0
        weights = [(weight - tail_weight) * share // _ONE for share in shares]
        pieces += zip(weights, own.means, own.factors, strict=True)
        if fields.tail:
            tails.append((tail_weight, gaussian.means[0], _TAIL_WIDENING * gaussian.factors[0]))
    all_weights, means, factors = (np.array(column) for column in zip(*pieces, *tails, strict=True))
    all_weights = np.maximum(all_weights, 1)
    return Components(
        all_weights / all_weights.sum(),
        means.clip(-GRID_UNITS, 2 * GRID_UNITS - 1),
        factors.clip(-GRID_UNITS, GRID_UNITS),
    )


def _parts(fields: Fields, squares: list[int]) -> list[tuple[list[int], _Gaussians, _Gaussians]]:
    """For each part, the shares of its pieces, those pieces and its moment-matched Gaussian."""
    if not fields.arcs:
        lines = [
            _Gaussians(np.full((1, 1), float(a.mean)), np.full((1, 1, 1), float(a.deviation)))
            for (a,) in fields.later
        ]
        return [([_ONE], line, line) for line in lines]
    matched = [_moment_match(arc) for arc in fields.arcs]
    bases, later = matched, fields.later
    if len(later) < len(matched):
        bases, later = [_merge(matched, squares)] * len(matched), later * len(matched)
    parts = []
    for arc, gaussian, base, axes in zip(fields.arcs, matched, bases, later, strict=True):
        shares, pieces = (bend_profile(arc.profile)[0], _pieces(arc)) if arc.bend else ([_ONE], gaussian)
        parts.append((shares, _regress(pieces, base, axes), _regress(gaussian, base, axes)))
    return parts


def _directions(arc: Arc) -> tuple[Floats, Floats]:
    x, y = np.divide(arc.heading, np.hypot(*arc.heading))
    return np.array([x, y]), np.array([-y, x])


def _moment_match(arc: Arc) -> _Gaussians:
    along, across = _directions(arc)
    spans = np.array([arc.length * along, np.hypot(float(arc.bend), arc.thickness) * across])
    return _Gaussians(np.array([arc.mean], float), _cholesky(spans[None]))


def _pieces(arc: Arc) -> _Gaussians:
    _, deviation, (alongs, acrosses, slopes) = bend_profile(arc.profile)
    along, across = _directions(arc)
    length, bend = arc.length * along / _ONE, arc.bend * across / _ONE
    means = arc.mean + np.outer(alongs, length) + np.outer(acrosses, bend)
    tangents = deviation * length + np.outer(slopes, bend)
    spans = np.stack([tangents, np.broadcast_to(arc.thickness * across, tangents.shape)], axis=1)
    return _Gaussians(means, _cholesky(spans))


def _merge(matched: list[_Gaussians], weights: list[int]) -> _Gaussians:
    shares = np.divide(weights, sum(weights))
    mean = shares @ np.concatenate([gaussian.means for gaussian in matched])
    spans = [
        np.sqrt(share) * np.concatenate([gaussian.means - mean, gaussian.factors[0].T])
        for share, gaussian in zip(shares, matched, strict=True)
    ]
    return _Gaussians(mean[None], _cholesky(np.concatenate(spans)[None]))


def _cholesky(spans: Floats) -> Floats:
    """The factor of Σ s sᵀ over each stack of rows. Forming that sum would lose a thin one's width."""
    upper = np.linalg.qr(spans).R
    signs = np.where(upper.diagonal(axis1=1, axis2=2) < 0, -1, 1)
    return np.asarray((upper * signs[..., None]).transpose(0, 2, 1))


def _regress(plane: _Gaussians, base: _Gaussians, axes: list[LaterAxis]) -> _Gaussians:
    """Adds the later axes to Gaussians on the first two."""
    if not axes:
        return plane
    size = 2 + len(axes)
    rows = np.array([[*axis.regressions, axis.deviation, 0][:size] for axis in axes], float)
    slopes = rows[:, :2] @ np.linalg.inv(base.factors[0])
    factors = np.zeros((len(plane.means), size, size))
    factors[:, :2, :2] = plane.factors
    factors[:, 2:, :2] = slopes @ plane.factors
    factors[:, 2:, 2:] = rows[:, 2:]
    later_means = [axis.mean for axis in axes] + (plane.means - base.means) @ slopes.T
    return _Gaussians(np.hstack([plane.means, later_means]), factors)
