"""A causal float particle filter that sees every reading and pays for no radio."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beliefwire.formats.model import Model
from beliefwire.formats.recording import TrackingRecording
from beliefwire.reference.motion import move
from beliefwire.reference.sensor import distances_m, log_likelihood

_MIN_START_SPREAD_M = 1.0


@dataclass(frozen=True)
class Track:
    """The belief about x and y just after each reading."""

    times_s: NDArray[np.float64]
    means_m: NDArray[np.float64]
    covariances_m2: NDArray[np.float64]


def track(recording: TrackingRecording, model: Model, particle_count: int = 2000, seed: int = 0) -> Track:
    rng = np.random.default_rng(seed)
    motes_m = recording.mote_positions_m
    height_m = float(motes_m[:, 2].mean()) if model.height_m is None else model.height_m
    particles = _first_belief(recording, model, particle_count, rng)
    log_weights = np.zeros(particle_count)
    means_m = np.empty((len(recording.times_s), 2))
    covariances_m2 = np.empty((len(recording.times_s), 2, 2))

    gaps_s = np.diff(recording.times_s, prepend=recording.times_s[0])
    steps = zip(
        gaps_s.tolist(), recording.mote_indices.tolist(), recording.values[:, 0].tolist(), strict=True
    )
    for step, (gap_s, mote, reading) in enumerate(steps):
        particles = move(model.motion, particles, gap_s, rng)
        distances = distances_m(particles, height_m, motes_m[mote])
        log_weights += log_likelihood(model.sensor, reading, distances, recording.mote_names[mote])
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()

        positions = particles[:, :2].T
        means_m[step] = positions @ weights
        centred = positions - means_m[step, :, None]
        covariances_m2[step] = (centred * weights) @ centred.T

        if weights @ weights > 2 / particle_count:
            particles = particles[_systematic_picks(weights, rng)]
            log_weights[:] = 0
    return Track(recording.times_s, means_m, covariances_m2)


def _first_belief(
    recording: TrackingRecording, model: Model, count: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """A Gaussian at the motes' centre, as wide as the site or the first range."""
    motes_m = recording.mote_positions_m[:, :2]
    spread_m = max(np.ptp(motes_m, axis=0).max() / 2, _MIN_START_SPREAD_M)
    if model.sensor.kind == "range":
        first_range_m = (recording.values[0, 0] - model.sensor.offset) / model.sensor.scale
        spread_m = max(spread_m, min(first_range_m, model.reach_m))
    particles = rng.standard_normal((count, model.motion.dimensions))
    particles[:, :2] = motes_m.mean(axis=0) + spread_m * particles[:, :2]
    particles[:, 2:] *= model.motion.speed_m_s
    return particles


def _systematic_picks(weights: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    marks = (np.arange(len(weights)) + rng.random()) / len(weights)
    return np.searchsorted(np.cumsum(weights)[:-1], marks)
