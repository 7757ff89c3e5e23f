"""Stone Soup's particle filter on a range recording, as an outside check.

Its motion model, predictor, updater and resampler are its own. Only the calibrated likelihood is ours.
"""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from stonesoup.models.transition.linear import CombinedLinearGaussianTransitionModel, OrnsteinUhlenbeck
from stonesoup.predictor.particle import ParticlePredictor
from stonesoup.resampler.particle import ESSResampler
from stonesoup.types.array import StateVectors
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.state import ParticleState
from stonesoup.updater.particle import ParticleUpdater

from beliefwire.api.mixture import Floats
from beliefwire.formats.model import Model
from beliefwire.formats.recording import TrackingRecording
from beliefwire.reference.sensor import distances_m, log_likelihood

PARTICLES = 4000


class _Range:
    """The one method of a measurement model that the updater calls."""

    def __init__(self, model: Model, name: str, position_m: Floats) -> None:
        self._model, self._name, self._position_m = model, name, position_m

    def logpdf(self, detection: Any, state: Any) -> Floats:
        positions_m = np.asarray(state.state_vector[[0, 2]], dtype=float).T
        distances = distances_m(positions_m, self._model.height_m or 0.0, self._position_m)
        return log_likelihood(self._model.sensor, float(detection.state_vector[0, 0]), distances, self._name)


def track(recording: TrackingRecording, model: Model, seed: int) -> Floats:
    """The estimate of x and y after each reading."""
    np.random.seed(seed)  # Stone Soup draws from the global generator
    speed, memory_s = model.motion.speed_m_s, model.motion.velocity_time_s
    axis = OrnsteinUhlenbeck(noise_diff_coeff=2 * speed**2 / memory_s, damping_coeff=1 / memory_s)
    predictor = ParticlePredictor(CombinedLinearGaussianTransitionModel([axis, axis]))
    updater = ParticleUpdater(None, resampler=ESSResampler())
    motes_m = recording.mote_positions_m
    sensors = [_Range(model, *mote) for mote in zip(recording.mote_names, motes_m, strict=True)]
    times = [datetime.fromtimestamp(time_s, UTC) for time_s in recording.times_s]

    (x_m, y_m), site_m = motes_m[:, :2].mean(axis=0), np.ptp(motes_m[:, :2], axis=0).max() / 2
    start = np.random.normal([x_m, 0, y_m, 0], [site_m, speed, site_m, speed], (PARTICLES, 4))
    state = ParticleState(
        StateVectors(start.T), log_weight=np.full(PARTICLES, -np.log(PARTICLES)), timestamp=times[0]
    )
    estimates = []
    for time, mote, value in zip(times, recording.mote_indices, recording.values[:, 0], strict=True):
        detection = Detection([value], timestamp=time, measurement_model=sensors[mote])
        state = updater.update(SingleHypothesis(predictor.predict(state, timestamp=time), detection))
        state.parent = state.hypothesis = None  # or every past cloud stays in memory
        estimates.append(np.asarray(state.mean, dtype=float)[[0, 2], 0])
    return np.array(estimates)
