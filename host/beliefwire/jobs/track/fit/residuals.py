"""How far each reading lies from what the belief before it and the sensor's model expect."""

from dataclasses import dataclass

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.jobs.track.fit.evidence import Beliefs, Flags, Readings, Site, distances_m
from beliefwire.reference.motion import motion_spread_m
from beliefwire.results.fit import Finding
from beliefwire.wording import listed

FAR_SPREADS = 3.0

# Through office walls a tenth of all readings are far out, and six tenths of one anchor's.
_MOST_FAR_SHARE = 0.2
_MOST_MEDIAN_SPREADS = 1.5
_MOST_MOTE_FAR_SHARE = 0.8
_MOST_MOTE_TOO_NEAR_SHARE = 0.25
_LEAST_MOTE_READINGS = 20
_SPREAD_AGES_S = np.geomspace(0.01, 1000, 24)


@dataclass(frozen=True)
class Residuals:
    """For each reading: it less the expected one, and the spread that is expected on that side."""

    errors: Floats
    spreads: Floats

    @property
    def sizes(self) -> Floats:
        return np.abs(self.errors) / self.spreads

    @property
    def is_far(self) -> Flags:
        return self.sizes > FAR_SPREADS


@dataclass(frozen=True)
class MoteResiduals:
    """In metres or dB."""

    name: str
    readings: int
    median_error: float
    expected_spread: float
    far_share: float
    too_near_share: float
    """Of its readings, those that are far out on the side that no blocked path explains."""


def residuals(site: Site, beliefs: Beliefs, readings: Readings) -> Residuals:
    held = beliefs.held_at(readings.times_s)
    anchors_m, means_m = site.anchors_m[readings.anchors], beliefs.means_m[held]
    covariances_m2 = beliefs.covariances_m2[held]
    distances = np.maximum(distances_m(means_m, anchors_m), 1e-3)
    towards = (means_m - anchors_m[:, :2]) / distances[:, None]
    along_m2 = np.einsum("ni,nij,nj->n", towards, covariances_m2, towards)
    across_m2 = covariances_m2.trace(axis1=1, axis2=2) - along_m2
    along_m2 += travel_m(site, np.abs(readings.times_s - beliefs.times_s[held])) ** 2
    # A belief that curves round the anchor is further from it than its mean is.
    bulge_m = np.sqrt(distances**2 + across_m2.clip(0)) - distances
    distances += bulge_m
    expected = site.expected(distances)
    blur = np.abs(site.expected(distances + np.sqrt(along_m2 + 2 * bulge_m**2)) - expected)
    errors = readings.values - site.offsets[readings.anchors] - expected
    return Residuals(errors, np.hypot(np.where(errors < 0, *site.widths(distances)), blur))


def by_mote(site: Site, readings: Readings, found: Residuals) -> list[MoteResiduals]:
    # A blocked path only ever lengthens a range or weakens a signal.
    is_too_near = found.is_far & (found.errors * site.sensor.scale < 0)
    return [
        MoteResiduals(
            name,
            int(own.sum()),
            float(np.median(found.errors[own])),
            float(np.median(found.spreads[own])),
            float(found.is_far[own].mean()),
            float(is_too_near[own].mean()),
        )
        for anchor, name in enumerate(site.names)
        if (own := readings.anchors == anchor).any()
    ]


def check_residuals(found: Residuals, motes: list[MoteResiduals]) -> list[Finding]:
    if found.is_far.mean() > _MOST_FAR_SHARE or np.median(found.sizes) > _MOST_MEDIAN_SPREADS:
        text = (
            f"The readings stray further from the track than the model allows: the typical one by "
            f"{np.median(found.sizes):.1f} expected spreads. Check the units, the anchors' positions and "
            "that there is one tag, then calibrate on this site."
        )
        return [Finding("residuals", text)]
    odd = [
        mote
        for mote in motes
        if mote.readings >= _LEAST_MOTE_READINGS
        and (mote.far_share > _MOST_MOTE_FAR_SHARE or mote.too_near_share > _MOST_MOTE_TOO_NEAR_SHARE)
    ]
    if not odd:
        return []
    shares = listed([f"{mote.name} ({mote.far_share:.0%})" for mote in odd])
    text = f"Many readings of {shares} contradict the track. Check for a misplaced anchor or a faulty sensor."
    return [Finding("anchor", text)]


def travel_m(site: Site, ages_s: Floats) -> Floats:
    """How far the model lets the target go along one axis in each time, its velocity being unknown."""
    motion = site.motion
    spreads_m = np.array([motion_spread_m(motion, age_s) for age_s in _SPREAD_AGES_S])
    carried_m = motion.speed_m_s * np.minimum(ages_s, motion.velocity_time_s) * (motion.kind != "random_walk")
    return np.asarray(np.hypot(np.interp(ages_s, _SPREAD_AGES_S, spreads_m), carried_m))
