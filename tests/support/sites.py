"""Sites and walks drawn from a seed, sound or spoiled in the ways that users' recordings are."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from beliefwire.formats.recording import TrackingRecording, Truth


def anchors_around(rng, width_m, count):
    """Unevenly along an ellipse, so that no two sites are alike."""
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.25, 0.25, count)) / count + rng.uniform(0, 7)
    return np.c_[0.6 * width_m * np.cos(angles), 0.45 * width_m * np.sin(angles), np.zeros(count)]


def stroll(rng, width_m, speed_m_s):
    """Round a wobbling loop within the anchors. Returns the path as a function of time."""
    radius_m, (start, wobble), turn = 0.28 * width_m, rng.uniform(0, 7, 2), rng.choice([-1, 1])

    def path(times_s):
        angles = start + turn * speed_m_s * times_s / radius_m
        radii_m = radius_m * (1 + 0.2 * np.sin(1.7 * angles + wobble))
        return np.c_[1.1 * radii_m * np.cos(angles), 0.8 * radii_m * np.sin(angles), 0 * times_s]

    return path


def record(rng, anchors_m, path, kind="range", duration_s=40, rate_hz=8):
    """Anchors read in turn. Signal strength follows the default model, with less noise."""
    times_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    indices = np.arange(len(times_s)) % len(anchors_m)
    distances_m = np.linalg.norm(path(times_s) - anchors_m[indices], axis=1)
    if kind == "range":
        values = distances_m + rng.normal(0, rng.uniform(0.03, 0.2), len(times_s))
    else:
        values = np.round(-60 - 18 * np.log10(distances_m) + rng.normal(0, rng.uniform(2, 5), len(times_s)))
    names, column = [f"a{index + 1}" for index in range(len(anchors_m))], {"range": "range_m"}.get(kind)
    truth = Truth(times_s, path(times_s))
    return TrackingRecording(
        Path("site"), names, anchors_m, times_s, indices, [column or "rssi_dbm"], values[:, None], kind, truth
    )


def walk(seed, kind="range", speed_m_s=1.0, width_m=None, count=None, bend=None, **options):
    """`bend(positions_m, times_s, width_m)` changes the path."""
    rng = np.random.default_rng(seed)
    width_m, count = width_m or rng.uniform(10, 40), count or int(rng.integers(4, 9))
    anchors_m, plain = anchors_around(rng, width_m, count), stroll(rng, width_m, speed_m_s)
    path = (lambda times_s: bend(plain(times_s), times_s, width_m)) if bend else plain
    return record(rng, anchors_m, path, kind, **options)


def misread(recording, factor=1.0, shift=0.0):
    return replace(recording, values=recording.values * factor + shift)


def in_degrees(recording):
    return replace(recording, mote_positions_m=recording.mote_positions_m / [75e3, 111e3, 1] + [8.5, 47.4, 0])


def misplaced(recording, index, share_of_width=0.4, angle=1.0):
    anchors_m = recording.mote_positions_m.copy()
    anchors_m[index, :2] += (
        share_of_width * np.ptp(anchors_m[:, 0]) * np.array([np.cos(angle), np.sin(angle)])
    )
    return replace(recording, mote_positions_m=anchors_m)


def swapped(recording, first, second):
    anchors_m = recording.mote_positions_m.copy()
    anchors_m[[first, second]] = anchors_m[[second, first]]
    return replace(recording, mote_positions_m=anchors_m)


def two_tags(seed):
    """Each reading is of one or the other, by chance. They keep to opposite sides."""
    first, second = (walk(seed, bend=bend, rate_hz=16) for bend in (None, lambda at, *_: -at))
    is_first = np.random.default_rng(seed).random(first.values.shape) < 0.5
    return replace(first, values=np.where(is_first, first.values, second.values))


def beside_a_line(seed, count=4, aside_m=8.0, kind="range", crooked_m=0.0):
    rng = np.random.default_rng(seed)
    length_m, angle = rng.uniform(20, 40), rng.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    anchors_m = np.c_[np.linspace(0, length_m, count), rng.normal(0, 1, count) * crooked_m, np.zeros(count)]
    return record(rng, anchors_m @ turn, lambda t: np.c_[3 + 0.4 * t, aside_m + 0 * t, 0 * t] @ turn, kind)


def leaving(speed_m_s):
    return lambda at, times_s, _: at + np.outer(np.maximum(times_s - 10, 0), [speed_m_s, 0, 0])


def climbing(positions_m, times_s, width_m):
    return positions_m + np.outer(0.3 * width_m * (1 - np.cos(times_s / 4)), [0, 0, 1])
