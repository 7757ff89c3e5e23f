"""The experiments of Shen, Li and Luo, section 3.2, and a verdict on each of their claims."""

from dataclasses import replace

from matplotlib.figure import Figure

from beliefwire.bench.codebook.claims import PAPER_TABLE, SAME_SHARE, Figures, judge
from beliefwire.bench.codebook.floats import Case, score
from beliefwire.bench.codebook.world import TOPOLOGIES, Setting
from beliefwire.bench.context import Result, in_parallel
from beliefwire.reference.codebook.dkl import Method
from beliefwire.results.report.page import Section

_GAUSSIAN = Method(dof=None)
_CURVES = {
    "d-KL t": Case(),
    "d-KL Gaussian": Case(method=_GAUSSIAN),
    "nc-KL t": Case("nc-KL"),
    "c-KL t": Case("c-KL"),
    "c-KL Gaussian": Case("c-KL", method=_GAUSSIAN),
    "LBG": Case("LBG"),
    "SOM": Case("SOM"),
    "KMeans": Case("KMeans"),
}
_TITLES = {
    "unbalance": "Share from a node's own moon",
    "size": "Codewords",
    "tails": "The noise's degrees of freedom",
    "batch": "Batch, of 200 samples",
    "threshold": "Threshold",
    "long_links": "Chance of a long link",
}

Cases = dict[str, dict[str, dict[float | str, Case]]]


def run(trials: int) -> Result:
    sweeps = _sweeps()
    cases = list(
        {case: None for sweep in sweeps.values() for curve in sweep.values() for case in curve.values()}
    )
    scores = dict(
        zip(cases, in_parallel(score, [(case, trials) for case in cases], "d-KL in floats"), strict=True)
    )
    figures: Figures = {
        name: {
            label: {
                measure: [float(scores[case][measure].mean()) for case in curve.values()]
                for measure in ("distortion", "steps", "inconsistency")
            }
            for label, curve in sweep.items()
        }
        for name, sweep in sweeps.items()
    }
    points = {name: list(sweep["d-KL t"]) for name, sweep in sweeps.items()}
    usual = scores[Case()]["distortion"]
    claims = judge(figures)
    method = (
        f"The float reference, on two moons, as means of {trials} trials; a distortion's standard error is "
        f"about {usual.std(ddof=1) / trials**0.5:.3f}. The paper leaves out its noise and step sizes, and "
        "ours are set to land near its figures, so only comparisons are evidence."
    )
    verdicts = [(claim, "holds" if holds else "does not hold", evidence) for claim, holds, evidence in claims]
    sections = [
        Section(
            "d-KL beside other quantisers",
            method,
            _peers_figure(figures, points),
            _peers_table(figures, points),
        ),
        Section("d-KL's parameters", "With Student's kernel, at 70/30.", _parameters_figure(figures, points)),
        Section(
            "d-KL on 40 nodes",
            "Each has 80 links. The paper's table 1 is in brackets.",
            table=_topology_table(figures),
        ),
        Section(
            "The claims of the d-KL paper",
            f"{sum(holds for _, holds, _ in claims)} of {len(claims)} hold. "
            f"'Hardly' and 'close' mean within {SAME_SHARE:.0%}.",
            table=[("Claim", "Verdict", "Evidence"), *verdicts],
        ),
    ]
    return Result(
        {"points": points, "sweeps": figures, "claims": {c: holds for c, holds, _ in claims}}, sections
    )


def _sweeps() -> Cases:
    thresholds = (0.0005, 0.002, 0.005, 0.02)
    return {
        "unbalance": {
            label: {
                share: replace(_CURVES[label], setting=Setting(share)) for share in (0.5, 0.6, 0.7, 0.8, 0.9)
            }
            for label in ("d-KL t", "d-KL Gaussian", "nc-KL t")
        },
        "size": {
            label: {size: replace(case, size=size) for size in (6, 10, 13, 16)}
            for label, case in _CURVES.items()
        },
        "tails": {
            label: {dof: replace(case, setting=Setting(tail_dof=dof)) for dof in (3, 2, 1.5)}
            for label, case in _CURVES.items()
        },
        "batch": {"d-KL t": {batch: Case(method=Method(batch=batch)) for batch in (20, 40, 100, 200)}},
        "threshold": {"d-KL t": {each: Case(method=Method(threshold=each)) for each in thresholds}},
        "long_links": {"d-KL t": {odds: Case(setting=Setting(long_links=odds)) for odds in (0, 0.1, 0.4, 1)}},
        "topology": {"d-KL t": {name: Case(setting=Setting(topology=name)) for name in PAPER_TABLE}},
    }


def _peers_figure(figures: Figures, points: dict[str, list[float | str]]) -> Figure:
    figure = Figure(figsize=(9, 4))
    for axes, sweep in zip(figure.subplots(1, 3), ("unbalance", "size", "tails"), strict=True):
        for label, curve in figures[sweep].items():
            colour = f"C{list(_CURVES).index(label)}"
            axes.plot(points[sweep], curve["distortion"], "o-", color=colour, ms=3, lw=1, label=label)
        axes.set(xlabel=_TITLES[sweep], xticks=points[sweep])
    for at, label in enumerate(_CURVES):
        if label not in figures["unbalance"]:  # the pooled data is balanced at any share
            figure.axes[0].axhline(figures["tails"][label]["distortion"][0], color=f"C{at}", lw=1)
    figure.axes[0].set_ylabel("Distortion")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _peers_table(figures: Figures, points: dict[str, list[float | str]]) -> list[list[str]]:
    curves = figures["tails"]
    rows = [
        [f"t({dof})", *(f"{curve['distortion'][at]:.3f}" for curve in curves.values())]
        for at, dof in enumerate(points["tails"])
    ]
    return [["Noise", *curves], *rows]


def _parameters_figure(figures: Figures, points: dict[str, list[float | str]]) -> Figure:
    figure = Figure(figsize=(9, 6))
    grid = figure.subplots(3, 3, sharex="col", sharey="row")
    for column, sweep in enumerate(("batch", "threshold", "long_links")):
        for row, (measure, values) in enumerate(figures[sweep]["d-KL t"].items()):
            grid[row, column].plot(points[sweep], values, "o-", ms=4)
            grid[row, 0].set_ylabel(measure.capitalize())
        grid[-1, column].set(xlabel=_TITLES[sweep], xscale="log" if sweep == "threshold" else "linear")
        grid[-1, column].set_xticks(points[sweep], [str(point) for point in points[sweep]])
        grid[-1, column].minorticks_off()
    return figure


def _topology_table(figures: Figures) -> list[tuple[str, ...]]:
    rows = [
        (
            TOPOLOGIES[name],
            f"{distortion:.3f} ({paper[0]})",
            f"{steps:.0f} ({paper[1]})",
            f"{spread:.4f} ({paper[2]})",
        )
        for (name, paper), distortion, steps, spread in zip(
            PAPER_TABLE.items(), *figures["topology"]["d-KL t"].values(), strict=True
        )
    ]
    return [("Topology", "Distortion", "Steps", "Inconsistency"), *rows]
