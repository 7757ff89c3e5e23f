"""A tracking run's report, and what it has to export."""

from functools import partial

import numpy as np

from beliefwire.api.mixture import Floats
from beliefwire.formats.recording import Truth
from beliefwire.jobs.track import figures
from beliefwire.jobs.track.accuracy import SETTLE_S
from beliefwire.jobs.track.fit.residuals import FAR_SPREADS
from beliefwire.jobs.track.outcome import Outcome
from beliefwire.jobs.track.traffic import READINGS_PER_FRAME
from beliefwire.results.report.page import Section
from beliefwire.results.writing import Contents, Figures, Report, ResultHooks

_LEVEL_M = 0.5  # a carried tag bobs by less
_SCHEMES = {
    "beliefs": "Beliefs, as sent",
    "all_particles": "All particles at each hop (estimated)",
    "raw_readings": f"Forwarding raw readings, {READINGS_PER_FRAME} to a frame, one hop (estimated)",
}


def _report(outcome: Outcome) -> Report:
    sections = [*_track_sections(outcome), *_score_sections(outcome), _traffic_section(outcome)]
    return Report(_facts(outcome), [_fit_section(outcome), *sections], _true_heights(outcome))


def _facts(outcome: Outcome) -> dict[str, str]:
    facts = {}
    if accuracy := outcome.accuracy:
        facts["RMSE"] = f"{accuracy.rmse_m:.2f} m"
        facts["Median error"] = f"{accuracy.median_error_m:.2f} m"
        facts["90% coverage"] = f"{accuracy.coverage(0.9):.0%}"
    facts["Messages"] = f"{len(outcome.messages):,}"
    facts["Mean size"] = f"{outcome.mean_bits:.0f} bits"
    return facts


def _true_heights(outcome: Outcome) -> list[str]:
    if not outcome.truth:
        return []
    low_m, high_m = np.quantile(outcome.truth.positions_m[:, 2], [0.01, 0.99])
    text = f"The true height varies from {low_m:.1f} to {high_m:.1f} m, which neither track nor scores show."
    return [text] if high_m - low_m > _LEVEL_M else []


def _fit_section(outcome: Outcome) -> Section:
    fit = outcome.fit
    rows = [
        (
            mote["name"],
            f"{mote['readings']:,}",
            f"{mote['median_error']:+.2f} {fit.figures['unit']}",
            f"{mote['expected_spread']:.2f} {fit.figures['unit']}",
            f"{mote['far_share']:.0%}",
        )
        for mote in fit.figures.get("motes", [])
    ]
    header = ("Mote", "Readings", "Median residual", "Expected spread", f"Over {FAR_SPREADS:g} spreads")
    text = " ".join([*fit.lines, *_true_heights(outcome)])
    return Section(fit.headline, text, table=rows and [header, *rows], is_alarm=fit.is_misfit)


def _track_sections(outcome: Outcome) -> list[Section]:
    if not outcome.track:
        return [Section("Track", "No mote sent a belief, so there is no track.")]
    settings = outcome.config["track"]
    track = (
        f"The mean of each belief that the network held, from {outcome.reading_count:,} readings over "
        f"{outcome.duration_s:,.0f} s. The motes never see the truth."
    )
    beliefs = (
        f"Decoded from the bytes that were sent: {settings['method']}, within {settings['bits']} bits. "
        "Each ellipse is the 90% region of one component, in metres, and darker for more weight. "
        "A cross marks the truth where it is known."
    )
    return [
        Section("Track", track, figures.track_figure(outcome)),
        Section("Beliefs along the way", beliefs, figures.beliefs_figure(outcome)),
    ]


def _score_sections(outcome: Outcome) -> list[Section]:
    accuracy = outcome.accuracy
    if not accuracy:
        return [
            Section(
                "Error", f"Not scored: there is no truth for any estimate after the first {SETTLE_S:g} s."
            )
        ]
    error = (
        f"Scores leave out the first {SETTLE_S:g} s. The RMSE is {accuracy.rmse_m:.2f} m at the moments of "
        f"sending, and {accuracy.held_rmse_m:.2f} m if the latest estimate is consulted at every reading."
    )
    coverage = (
        "How often the truth lies in the ellipse given by the belief's mean and covariance. "
        "Below the diagonal the network is overconfident; above it, cautious."
    )
    return [
        Section("Error over time", error, figures.error_figure(outcome, accuracy)),
        Section("Credible-region coverage", coverage, figures.coverage_figure(accuracy)),
    ]


def _traffic_section(outcome: Outcome) -> Section:
    rows = [("Scheme", "Frames", "Payload bits", "Overhead bits", "Airtime (s)")]
    for scheme, each in outcome.traffic.items():
        counts = f"{each.frames:,}", f"{each.payload_bits:,}", f"{each.overhead_bits:,}"
        rows.append((_SCHEMES[scheme], *counts, f"{each.airtime_s:,.2f}"))
    text = (
        f"Airtime is computed from frame lengths, for {outcome.config['radio']['kind']}, with 16 bits to a "
        f"coordinate or reading, and 8 more for a reading's age. {outcome.silent_steps:,} more steps had no "
        "news and sent nothing. Raw readings wait for their batch, and must all reach one computer that runs "
        "the filter; "
        "beliefs leave the estimate with every mote."
    )
    return Section("Bits and airtime", text, table=rows)


def _contents(outcome: Outcome) -> Contents:
    drawn: Figures = {}
    paths = {}
    if outcome.track:
        drawn["track"] = partial(figures.track_figure, outcome)
        drawn["beliefs"] = partial(figures.beliefs_figure, outcome)
        paths["estimate"] = [np.array([[each.time_s, *each.mean_m] for each in outcome.track])]
    if outcome.accuracy:
        drawn["error"] = partial(figures.error_figure, outcome, outcome.accuracy)
        drawn["coverage"] = partial(figures.coverage_figure, outcome.accuracy)
    if outcome.truth and (known := _during(outcome.truth, outcome.start_s, outcome.duration_s)):
        paths["truth"] = known
    return Contents(drawn, {"track.csv": outcome.tables()["track.csv"]}, paths)


def _during(truth: Truth, start_s: float, duration_s: float) -> list[Floats]:
    """A phone may have recorded the way home too."""
    rows = np.column_stack([truth.times_s, truth.positions_m[:, :2]])
    stretches = np.split(rows, [] if truth.after_gap is None else np.flatnonzero(truth.after_gap))
    kept = (each[(each[:, 0] >= start_s) & (each[:, 0] <= start_s + duration_s)] for each in stretches)
    return [each for each in kept if len(each)]


HOOKS = ResultHooks(Outcome, _report, _contents)
