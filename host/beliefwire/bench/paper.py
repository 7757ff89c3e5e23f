"""Figures 2c, 7 and 8 of Ihler, Fisher and Willsky, from real streams."""

import math

import numpy as np
from matplotlib.figure import Figure

import beliefwire
from beliefwire.api.mixture import Floats
from beliefwire.api.refine import Refinement
from beliefwire.bench.context import Context, Result, in_parallel
from beliefwire.results.report.page import Section
from beliefwire.results.report.plots import GREY, INK, label_log_axes
from bw_shared.codec.lossless import CODES

_BOUNDS = [(0.0, 1.0)]
_SAMPLE_COUNTS = (2, 5, 10, 20, 50, 100, 200)
_GRID = np.linspace(0, 1, 4001)
_COMPONENTS = 24


def run(context: Context) -> Result:
    trials = context.trials(500)
    by_trial = in_parallel(_savings_bits, [(seed,) for seed in range(trials)], "Lossless codes")
    savings = dict(zip(CODES, np.mean(by_trial, axis=0).tolist(), strict=True))
    savings["ideal"] = [math.lgamma(count + 1) / math.log(2) / count for count in _SAMPLE_COUNTS]
    refinements = {resolution: _refine(resolution) for resolution in (16, 8)}
    errors = {resolution: _errors(refinement) for resolution, refinement in refinements.items()}
    figures = {"trials": trials, "sample_counts": _SAMPLE_COUNTS, "saving_bits": savings, "cuts": errors}
    return Result(
        figures, [_savings_section(savings, trials), _cuts_section(refinements[16]), _errors_section(errors)]
    )


def _savings_bits(seed: int) -> list[list[float]]:
    """For each code and count: the bits a sample saves against 16, with the header and ending charged."""
    rng = np.random.default_rng(seed)
    draws = [rng.random(count) for count in _SAMPLE_COUNTS]
    return [
        [
            16 - 8 * len(beliefwire.encode_lossless(each, bounds=_BOUNDS, code=code)) / len(each)
            for each in draws
        ]
        for code in CODES
    ]


def _refine(resolution_bits: int) -> Refinement:
    """The paper does not give its 100 samples. Ours are drawn from three modes."""
    rng = np.random.default_rng(0)
    samples: Floats = np.r_[rng.normal(0.25, 0.04, 30), rng.normal(0.5, 0.07, 45), rng.normal(0.75, 0.03, 25)]
    return beliefwire.refine_kd(
        samples, bounds=_BOUNDS, resolution_bits=resolution_bits, components=_COMPONENTS
    )


def _errors(refinement: Refinement) -> list[dict[str, float]]:
    return [
        {
            "components": cut.components,
            "bits": cut.bits,
            "bound": cut.bound.max_log,
            "actual": refinement.measure_error(cut, _GRID).max_log,
        }
        for cut in refinement.cuts
    ]


def _savings_section(savings: dict[str, list[float]], trials: int) -> Section:
    figure = Figure(figsize=(9, 3.5))
    axes = figure.subplots()
    for code, values in savings.items():
        axes.semilogx(
            _SAMPLE_COUNTS, values, "k--" if code == "ideal" else "o-", label=code.replace("_", " ")
        )
    label_log_axes(axes.xaxis)
    axes.set(xlabel="Samples", ylabel="Bits saved per sample", ylim=(-4, None))
    axes.legend()
    rows = [
        [code.replace("_", " "), *(f"{value:.2f}" for value in values)] for code, values in savings.items()
    ]
    text = (
        f"Uniform samples at 16 bits; means of {trials} trials. The ideal is log2(N!)/N. The paper counts "
        "ideal code lengths, while these streams also pay for their header and their last byte."
    )
    return Section("Figure 2c: lossless codes", text, figure, [["Samples", *_SAMPLE_COUNTS], *rows])


def _cuts_section(refinement: Refinement) -> Section:
    figure = Figure(figsize=(9, 4))
    exact = np.exp(refinement.exact.logpdf(_GRID))
    for axes, cut in zip(figure.subplots(2, 4, sharey=True).flat, refinement.cuts, strict=False):
        axes.plot(_GRID, exact, color=GREY)
        axes.plot(_GRID, np.exp(cut.mixture.logpdf(_GRID)), "--", color=INK)
        actual = refinement.measure_error(cut, _GRID).max_log
        axes.set_title(f"{cut.bits} bits\nerror {actual:.2f}, bound {cut.bound.max_log:.2f}")
    text = "The first eight cuts (dashed) of a sum of 100 kernels (solid), at a resolution of 16 bits."
    return Section("Figure 7: refining one message", text, figure)


def _errors_section(errors: dict[int, list[dict[str, float]]]) -> Section:
    figure = Figure(figsize=(9, 3.5))
    axes = figure.subplots()
    table: list[list[object]] = [["Resolution", "Components", "Bits", "Max-log error", "Bound"]]
    for index, (resolution, cuts) in enumerate(errors.items()):
        for key, line in (("actual", "-"), ("bound", "--")):
            label = f"{key}, {resolution}-bit resolution"
            axes.plot(
                [cut["bits"] for cut in cuts], [cut[key] for cut in cuts], f"C{index}{line}", label=label
            )
        shown = [cut for cut in cuts if cut["components"] in (2, 6, 12, _COMPONENTS)]
        table += [
            [resolution, c["components"], c["bits"], f"{c['actual']:.2f}", f"{c['bound']:.2f}"] for c in shown
        ]
    axes.set(xlabel="Bits", ylabel="Max-log error (nats)", ylim=(0, None))
    axes.legend()
    return Section(
        "Figure 8: error against bits", "The actual error is taken over a fine grid.", figure, table
    )
