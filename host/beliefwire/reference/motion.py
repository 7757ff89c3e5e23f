"""The motion models of docs/tracking.md, in floats. A particle is a row: x, y and perhaps vx, vy."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from beliefwire.api.mixture import Floats
from beliefwire.errors import InputError
from beliefwire.extensions import known_kind, own_motion

MOTION_KINDS = ("constant_velocity", "random_walk", "paper")
MotionKind = Annotated[str, AfterValidator(partial(known_kind, "motions", MOTION_KINDS))]
"""One of those, or of the user's own."""

# The paper's heading is uniform within this angle of +x; the rest are the moments of its unit vector.
_HALF_ANGLE = math.pi / 4
_HEADING_MEAN = np.array([math.sin(_HALF_ANGLE) / _HALF_ANGLE, 0.0])
_HEADING_VARIANCE = np.array([0.5 + 1 / math.pi - _HEADING_MEAN[0] ** 2, 0.5 - 1 / math.pi])


@dataclass(frozen=True)
class MotionModel:
    kind: MotionKind
    speed_m_s: float
    velocity_time_s: float
    wander_m_per_sqrt_s: float

    @property
    def dimensions(self) -> int:
        if self.kind not in MOTION_KINDS:
            return own_motion(self.kind).dimensions
        return 4 if self.kind == "constant_velocity" else 2


def move(motion: MotionModel, particles: Floats, elapsed_s: float, rng: np.random.Generator) -> Floats:
    """Draw where each particle is after `elapsed_s`."""
    if elapsed_s == 0:
        return particles.copy()
    if motion.kind not in MOTION_KINDS:
        carry, shift, noise = _own_moments(motion, elapsed_s)
        return particles @ carry.T + rng.multivariate_normal(shift, noise, particles.shape[:-1])
    shape = (*particles.shape[:-1], 2)
    if motion.kind == "constant_velocity":
        carry_s, keep, position_variance, covariance, velocity_variance = _axis_moments(motion, elapsed_s)
        velocity_sd = math.sqrt(velocity_variance)
        shared_sd = covariance / velocity_sd if velocity_sd else 0.0
        own_sd = math.sqrt(max(position_variance - shared_sd**2, 0.0))
        shared, own = rng.standard_normal((2, *shape))
        positions, velocities = particles[..., :2], particles[..., 2:]
        positions = positions + carry_s * velocities + shared_sd * shared + own_sd * own
        return np.concatenate([positions, keep * velocities + velocity_sd * shared], axis=-1)
    moved = particles + rng.normal(0, motion.wander_m_per_sqrt_s * math.sqrt(elapsed_s), shape)
    if motion.kind == "paper":
        angle = rng.uniform(-_HALF_ANGLE, _HALF_ANGLE, shape[:-1])
        swerve = np.stack([np.cos(angle), np.sin(angle)], axis=-1) - _HEADING_MEAN
        moved += drift(motion, elapsed_s) + motion.speed_m_s * math.sqrt(elapsed_s) * swerve
    return moved


def transition(motion: MotionModel, elapsed_s: float) -> tuple[Floats, Floats]:
    """F and Q: after `elapsed_s`, a state x has the mean F x + drift and the covariance Q."""
    if motion.kind not in MOTION_KINDS:
        carry, _, noise = _own_moments(motion, elapsed_s)
        return carry, noise
    if motion.kind == "constant_velocity":
        carry_s, keep, position_variance, covariance, velocity_variance = _axis_moments(motion, elapsed_s)
        axis_f = np.array([[1.0, carry_s], [0.0, keep]])
        axis_q = np.array([[position_variance, covariance], [covariance, velocity_variance]])
        return _on_both_axes(axis_f), _on_both_axes(axis_q)
    variance_per_s = np.full(2, motion.wander_m_per_sqrt_s**2)
    if motion.kind == "paper":
        variance_per_s = variance_per_s + motion.speed_m_s**2 * _HEADING_VARIANCE
    return np.eye(2), np.diag(variance_per_s * elapsed_s)


def drift(motion: MotionModel, elapsed_s: float) -> Floats:
    """The part of the mean change that does not depend on the state."""
    if motion.kind not in MOTION_KINDS:
        return _own_moments(motion, elapsed_s)[1]
    if motion.kind == "paper":
        return np.asarray(motion.speed_m_s * elapsed_s * _HEADING_MEAN)
    return np.zeros(motion.dimensions)


def past_positions(motion: MotionModel, particles: Floats, age_s: float) -> Floats:
    """The x and y that each particle is expected to have had `age_s` ago."""
    positions = particles[..., :2] - drift(motion, age_s)[:2]
    if motion.dimensions == 2:
        return positions
    return positions - particles[..., 2:] @ transition(motion, age_s)[0][:2, 2:].T


def motion_spread_m(motion: MotionModel, age_s: float) -> float:
    """The standard deviation of the motion over `age_s`, averaged as a variance over x and y."""
    covariance = transition(motion, age_s)[1]
    return math.sqrt((covariance[0, 0] + covariance[1, 1]) / 2)


def _own_moments(motion: MotionModel, elapsed_s: float) -> list[Floats]:
    size = motion.dimensions
    try:
        parts = zip(own_motion(motion.kind).reference(motion, elapsed_s), (size, None, size), strict=True)
        return [np.array(part, float).reshape((rows, size) if rows else size) for part, rows in parts]
    except Exception as error:
        raise InputError(
            f"reference() in {motion.kind}.py must return F, the drift and Q, for {size} axes: {error!r}"
        ) from error


def _on_both_axes(axis: Floats) -> Floats:
    both = np.zeros((4, 4))
    both[::2, ::2] = both[1::2, 1::2] = axis
    return both


def _axis_moments(motion: MotionModel, elapsed_s: float) -> tuple[float, float, float, float, float]:
    """For one axis of constant_velocity: τ(1 - k), k, var(nx), cov(nx, nv) and var(nv)."""
    tau, power = motion.velocity_time_s, motion.speed_m_s**2
    ratio = elapsed_s / tau
    lost = -math.expm1(-ratio)
    # This is 2t/τ - 3 + 4k - k², whose terms cancel over short times; there its series takes over.
    integral = ratio**3 * (2 / 3 - ratio / 2) if ratio < 1e-4 else 2 * (ratio - lost) - lost**2
    position_variance = power * tau**2 * integral + motion.wander_m_per_sqrt_s**2 * elapsed_s
    return tau * lost, 1 - lost, position_variance, power * tau * lost**2, power * lost * (2 - lost)
