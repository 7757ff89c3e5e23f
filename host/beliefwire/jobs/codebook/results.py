"""A codebook run's report, and what it has to export."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from beliefwire.formats.runs.traffic import forwarding
from beliefwire.jobs.codebook import figures
from beliefwire.jobs.codebook.outcome import RAW_VALUE_BITS, Outcome
from beliefwire.results.report.page import Section
from beliefwire.results.writing import Contents, Figures, Report, ResultHooks

_NO_REPORTS = (
    "No reading came after the codebook, so none was sent as an index. "
    "With --learn-s, or learn_s in a trial file, the motes learn sooner and report the rest."
)


def _report(outcome: Outcome) -> Report:
    summary = outcome.summary()
    facts = {
        "Codewords": str(summary["codewords"]),
        "Motes agreed": f"{summary['motes_agreed']} of {summary['motes']}",
        "Bits per mote": f"{summary['bits_per_mote']:,.0f}",
        "Readings reported": f"{summary['readings_reported']:,} of {summary['readings']:,}",
    }
    if outcome.readings:
        facts["Mean distance (z-scores)"] = f"{outcome.mean_distance_z:.3f}"
    if outcome.decoding_error_z is not None:
        facts["Decoding error (z-scores)"] = f"{outcome.decoding_error_z:.3f}"
    sections = [Section("Note", warning) for warning in outcome.warnings()]
    sections += [_codewords(outcome), _decoded(outcome), _traffic(outcome), _motes(outcome)]
    return Report(facts, sections, outcome.warnings() + ([] if outcome.batches else [_NO_REPORTS]))


def _codewords(outcome: Outcome) -> Section:
    final = outcome.final
    text = (
        f"Codebook {final.label}, the last of {len(outcome.versions)}, decoded from the bytes that the motes "
        f"adopted. It was learned by the {outcome.settings['method']} method in "
        f"{final.agreed_s - final.began_s:,.1f} s. The readings are a random draw from the logs."
    )
    return Section(
        "Readings and codewords", text, figures.codewords_figure(outcome) if outcome.readings else None
    )


def _decoded(outcome: Outcome) -> Section:
    if not (outcome.batches and outcome.readings):
        return Section("Reported readings", "See decoded.csv." if outcome.batches else _NO_REPORTS)
    text = (
        "Each reported index, decoded with the codebook that it names; decoded.csv has them all. "
        f"Motes noticed drift {len(outcome.run.entries('drift'))} time(s)."
    )
    return Section("Reported readings", text, figures.decoded_figure(outcome))


def _traffic(outcome: Outcome) -> Section:
    motes = len(outcome.learners)
    rows = [("For each mote", "Frames", "Payload bits", "Bits with header and seal", "Airtime (s)")]
    counts = Counter(entry.mote.number for entry in outcome.readings).values()
    raw = forwarding(
        outcome.shares[-1].start.config["radio"], counts, RAW_VALUE_BITS // 8 * len(outcome.features)
    )
    for label, each in (
        ("Learning", outcome.learning),
        ("Reporting indices", outcome.reporting),
        ("Forwarding raw readings in full frames, one hop (estimated)", raw),
    ):
        bits = f"{each.payload_bits / motes:,.0f}", f"{each.bits / motes:,.0f}"
        rows.append((label, f"{each.frames / motes:,.1f}", *bits, f"{each.airtime_s / motes:,.3f}"))
    text = f"Learning counts every round and every retry. A raw value is taken as {RAW_VALUE_BITS} bits."
    return Section("Bits and airtime", text, table=rows)


def _motes(outcome: Outcome) -> Section:
    parents = {share.start.mote.number: share.start.record.fields[1] for share in outcome.shares}
    rows: list[Sequence[object]] = [("Mote", "Parent in the last round", "Last codebook")]
    for number, name in outcome.learners.items():
        held, parent = outcome.held_by(number), parents.get(number)
        parent_name = "(root)" if parent == 0 else outcome.learners.get(parent or 0, "")
        rows.append((name, parent_name, held.label if held else "none"))
    return Section("Motes", "Motes that name the same codebook hold the same bytes.", table=rows)


def _contents(outcome: Outcome) -> Contents:
    drawn: Figures = {}
    if outcome.readings:
        drawn["codewords"] = partial(figures.codewords_figure, outcome)
    if outcome.readings and outcome.batches:
        drawn["decoded"] = partial(figures.decoded_figure, outcome)
    return Contents(drawn, outcome.tables(), text_columns=("mote", "codebook"))


HOOKS = ResultHooks(Outcome, _report, _contents)
