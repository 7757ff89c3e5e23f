"""What several anchors read at one instant, at instants spread over the run. Their number is bounded."""

from dataclasses import dataclass

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.jobs.track.fit.evidence import Beliefs, Columns, Flags, Indices, Readings, Site

_COUNT = 80
_MOST_ANCHORS = 12
_LONGEST_GAP_S = 8.0
_AVERAGING_S = 1.5  # to either side, for signal strength


@dataclass(frozen=True)
class Snapshots(Columns):
    """A row for each instant. `values` lack the anchors' offsets, and count only where `is_read`."""

    anchors: Indices
    values: Floats
    is_read: Flags


def sample_beliefs(beliefs: Beliefs, times_s: Floats) -> Beliefs:
    """Those held at a bounded number of these times, evenly chosen."""
    return beliefs.only(np.unique(beliefs.held_at(np.quantile(times_s, (np.arange(_COUNT) + 0.5) / _COUNT))))


def take_snapshots(site: Site, readings: Readings, times_s: Floats) -> Snapshots:
    values, gaps_s = np.zeros((2, len(times_s), len(site.names)))
    for anchor, offset in enumerate(site.offsets):
        own = readings.only(readings.anchors == anchor)
        gaps_s[:, anchor] = _gap_around(own.times_s, times_s)
        if len(own.times_s):
            values[:, anchor] = _value_at(own, times_s, site.sensor.kind == "rssi") - offset
    # By turns, so that each of many anchors is in some snapshots.
    turns = np.random.default_rng(0).random(gaps_s.shape)
    anchors = np.argsort(turns + (gaps_s > _LONGEST_GAP_S), axis=1)[:, :_MOST_ANCHORS]
    is_read = np.take_along_axis(gaps_s, anchors, axis=1) <= _LONGEST_GAP_S
    return Snapshots(anchors, np.take_along_axis(values, anchors, axis=1), is_read)


def anchors_in_reach(site: Site, readings: Readings, times_s: Floats) -> Flags:
    """For each time and anchor, whether it read shortly before or after, by its own pace."""
    in_reach = np.zeros((len(times_s), len(site.names)), bool)
    for anchor in np.unique(readings.anchors):
        read_s = readings.times_s[readings.anchors == anchor]
        within_s = max(_LONGEST_GAP_S, np.median(np.diff(read_s)) if len(read_s) > 1 else 0)
        in_reach[:, anchor] = np.less(*np.searchsorted(read_s, [times_s - within_s, times_s + within_s]))
    return in_reach


def _value_at(own: Readings, times_s: Floats, is_averaged: bool) -> Floats:
    between = np.interp(times_s, own.times_s, own.values)
    if not is_averaged:
        return np.asarray(between)
    first, last = np.searchsorted(own.times_s, [times_s - _AVERAGING_S, times_s + _AVERAGING_S])
    sums = np.r_[0, np.cumsum(own.values)]
    return np.asarray((between + sums[last] - sums[first]) / (1 + last - first))


def _gap_around(read_s: Floats, times_s: Floats) -> Floats:
    padded_s = np.r_[-np.inf, read_s, np.inf]
    after = np.searchsorted(padded_s, times_s)
    return np.asarray(padded_s[after] - padded_s[after - 1])
