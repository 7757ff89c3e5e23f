"""Weighs particles by one mote's readings."""

from array import array

from bw_shared.compat import const
from bw_shared.fixed import isqrt, log2, zeros
from bw_shared.kernels.misfits import add_logs, measure_distances, measure_errors
from bw_shared.kernels.sampling import fill
from bw_shared.kernels.weighing import weights_from_costs
from bw_shared.particles import EXP_TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from bw_shared.particles import Particles
    from bw_shared.track.motion import RandomWalk
    from bw_shared.track.sensor import RangeSensor

_MAX_WIDTH = const(1 << 27)
_MOST_SPAN_WIDTHS = const(64)

_LOG_TABLE = array("H", [(log2(513 + 2 * index) - (9 << 14) + 2) >> 2 for index in range(256)])


class Weigher:
    def __init__(
        self, settings: "dict[str, Any]", particles: "Particles", sensor: "RangeSensor", motion: "RandomWalk"
    ) -> None:
        self.particles = particles
        self._sensor = sensor
        self._motion = motion
        self._grid_shift: int = 28 - settings["box_bits"]
        self._mote_mm = [value + (1 << (settings["box_bits"] - 1)) for value in settings["position_mm"]]
        self._height_mm: int = abs(settings["height_mm"])
        count = particles.count
        self.weights = zeros("i", count)
        self._costs = zeros("i", count)
        self._distances_mm = zeros("i", count)
        self._widths = zeros("i", count)
        self._total = zeros("i", 1)

    def weigh(self, readings: "list[list[int]]", softening: int) -> "tuple[int, int]":
        """Set `weights` from [age_ms, value] pairs, with the sensor's noise doubled `softening` times.

        A negative `softening` doubles it as often, and trusts the readings in full.

        Returns the news and the misfit. The news is the Rényi divergence of order 2 from the old weights to
        the new, in Q14 bits: it bounds the KL divergence, and each bit halves the effective particle count.
        The misfit is the last reading's error at the particle that it fits best, in Q8 noise widths.
        """
        fill(self._costs, 0, self.particles.count, 0)
        misfit = 0
        for age_ms, value in readings:
            misfit = self._add_reading(age_ms, value, softening)
        return self._log_total(0) + self._log_total(2) - 2 * self._log_total(1), misfit

    def is_blind(self) -> bool:
        """Whether the last range, wherever it fell, was an equal outlier to most particles."""
        span_mm = max(self._distances_mm) - min(self._distances_mm)
        return not self._sensor.logarithmic and span_mm > _MOST_SPAN_WIDTHS * max(self._widths)

    def release(self) -> "tuple[array[int], array[int]]":
        """The points and weights. All else is freed, even if the stack keeps a stale pointer to this."""
        particles = self.particles
        kept = particles.points, self.weights
        nothing = self._total  # `del` would leave the pointers in MicroPython's table of attributes
        particles.points = particles.costs = particles.variates.values = nothing
        self.weights = self._costs = self._distances_mm = self._widths = nothing
        return kept

    def _log_total(self, power: int) -> int:
        """Set `weights` for this power of the likelihood, and return log2 of their true total in Q14."""
        particles = self.particles
        least = weights_from_costs(
            particles.costs, self._costs, power, particles.count, EXP_TABLE, self.weights, self._total
        )
        return log2(self._total[0]) - 4 * least

    def _add_reading(self, age_ms: int, value: int, softening: int) -> int:
        particles, sensor, distances_mm = self.particles, self._sensor, self._distances_mm
        count = particles.count
        look_back, drift_x_mm, drift_y_mm, deviation_mm = self._motion.look_back(age_ms)
        measure_distances(
            particles.points, count, particles.dimensions, self._grid_shift, self._mote_mm[0] + drift_x_mm,
            self._mote_mm[1] + drift_y_mm, self._height_mm, look_back, sensor.least_distance_mm, distances_mm,
        )  # fmt: skip
        misfits = self.weights  # free until the costs are complete
        expected = distances_mm
        if sensor.logarithmic:
            expected = misfits
            fill(expected, 0, count, 0)
            add_logs(expected, distances_mm, count, 1 << 10, _LOG_TABLE)
        blur = sensor.blur(deviation_mm, sum(distances_mm) // count) if deviation_mm else 0
        nearer, farther = [
            min(isqrt((width * width << 2 * abs(softening)) + blur * blur), _MAX_WIDTH)
            for width in sensor.widths
        ]
        least_error = measure_errors(
            distances_mm, expected, count, sensor.level(value), nearer, sensor.growths[0], farther,
            sensor.growths[1], sensor.tail_dof, misfits, self._widths,
        )  # fmt: skip
        trust = 1 << 10 if softening < 0 else (sensor.trust_milli << 10) // 1000
        add_logs(self._costs, misfits, count, trust * (sensor.tail_dof + 1) >> 1, _LOG_TABLE)
        if sensor.growths[0] or sensor.growths[1]:
            add_logs(self._costs, self._widths, count, trust, _LOG_TABLE)
        return least_error
