"""Quality against bits on the paper's tracking experiment, and its figure 9b."""

import numpy as np
from matplotlib.figure import Figure

from beliefwire.api.mixture import Floats
from beliefwire.bench.context import Context, Result, has_peer
from beliefwire.bench.handoff.trials import Row, score
from beliefwire.bench.handoff.world import HOPS, SCENARIOS
from beliefwire.results.report.page import Section
from beliefwire.results.report.plots import label_log_axes

_BASELINE = ("all particles", 8192)
_FIGURE_9B = [
    (method, bits) for method in ("subsampling", "diagonal EM", "kd", "compact") for bits in (200, 1000)
]
_BUDGETS = {
    "compact": (64, 96, 128, 200, 1000),
    "kd": (96, 128, 200, 1000),
    "scikit-learn EM": (96, 128, 200, 1000),
    "Runnalls": (96, 128, 200, 1000),
    "one Gaussian": (64,),
    "subsampling": (96, 128, 200, 1000),
    "all particles": (8192,),
}


def run(context: Context) -> Result:
    paper = score("paper", [_BASELINE, *_FIGURE_9B], context.trials(500))
    increases = {row: (each - paper[_BASELINE])[..., 0] for row, each in paper.items() if row != _BASELINE}
    figures: dict[str, object] = {
        "figure_9b": [
            {"method": method, "bits": bits, "extra_kl_by_hop": each.mean(axis=0).tolist()}
            for (method, bits), each in increases.items()
        ]
    }
    sections = [_increase_section(increases)]
    rows = [(method, bits) for method, budgets in _BUDGETS.items() for bits in budgets]
    for scenario in SCENARIOS:
        trials = context.trials(200)
        summaries = {row: _summarise(each) for row, each in score(scenario, rows, trials).items()}
        figures[scenario] = [{"method": row[0], "bits": row[1], **each} for row, each in summaries.items()]
        sections.append(_quality_section(scenario, summaries, trials))
    return Result(figures, sections)


def _standard_error(by_trial_and_hop: Floats) -> float:
    return float(by_trial_and_hop.mean(axis=1).std(ddof=1) / np.sqrt(len(by_trial_and_hop)))


def _summarise(scores: Floats) -> dict[str, float]:
    divergences = scores[..., 0]
    return {
        "median_kl": float(np.median(divergences)),
        "mean_kl": float(divergences.mean()),
        "standard_error": _standard_error(divergences),
        "bits_used": float(scores[..., 1].mean()),
    }


def _missing_peer() -> str:
    return "" if has_peer("sklearn") else " EM is left out, because scikit-learn is not installed."


def _increase_section(increases: dict[Row, Floats]) -> Section:
    figure = Figure(figsize=(9, 4))
    axes = figure.subplots()
    table = [["Method", "Budget", "Extra KL, mean of all hops"]]
    for index, ((method, bits), each) in enumerate(increases.items()):
        line = f"C{index // 2}" + ("-" if bits == 1000 else "--")
        axes.plot(range(1, HOPS + 1), each.mean(axis=0), line, label=f"{method}, {bits} bits")
        table.append([method, str(bits), f"{each.mean():.3f} ± {_standard_error(each):.3f}"])
    axes.set(xlabel="Hop", ylabel="Extra KL (nats)")
    axes.set_yscale("symlog", linthresh=0.1)
    axes.yaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right center")
    text = (
        f"KL from the exact posterior, less that of sending all particles; means of {len(each)} trials, with "
        f"standard errors. Below zero, a method beats the particles' own kernel sum.{_missing_peer()}"
    )
    return Section("Figure 9b: the cost of approximate handoff", text, figure, table)


def _quality_section(scenario: str, summaries: dict[Row, dict[str, float]], trials: int) -> Section:
    figure = Figure(figsize=(9, 3.8))
    for axes, statistic in zip(figure.subplots(1, 2), ("median", "mean"), strict=True):
        for index, method in enumerate(_BUDGETS):
            points = [
                (bits, each[f"{statistic}_kl"]) for (name, bits), each in summaries.items() if name == method
            ]
            if points:
                axes.loglog(
                    *np.transpose(points), f"C{index}o-", label=method if statistic == "mean" else None
                )
        label_log_axes(axes.xaxis, axes.yaxis)
        axes.set_xticks([64, 200, 1000, 8192])
        axes.set(xlabel="Budget (bits)", ylabel=f"{statistic.capitalize()} KL (nats)")
    figure.legend(loc="outside right center")
    table = [["Method", "Budget", "Bits used", "Median KL", "Mean KL"]]
    for (method, bits), each in summaries.items():
        mean = f"{each['mean_kl']:.3f} ± {each['standard_error']:.3f}"
        table.append([method, str(bits), f"{each['bits_used']:.0f}", f"{each['median_kl']:.3f}", mean])
    text = (
        f"KL from the exact posterior to the decoded message, over {trials} trials of {HOPS} hops. "
        "EM, Runnalls and the single Gaussian are quantised to 32 bits a component and 32 more for the "
        f"cloud's place and scale, and take the size with the best BIC that fits.{_missing_peer()}"
    )
    return Section(f"Quality against bits: {scenario}", text, figure, table)
