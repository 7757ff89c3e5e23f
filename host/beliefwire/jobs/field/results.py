"""Writes a field run's table, summary and report."""

from beliefwire.formats.runs.folder import write_summary, write_tables
from beliefwire.formats.runs.run import Run
from beliefwire.jobs.field.figures import map_figure, tree_figure
from beliefwire.jobs.field.outcome import Outcome, read_outcome
from beliefwire.results.report.page import Section, headline, write_report
from beliefwire.results.report.plots import styled
from beliefwire.results.writing import Results

_MAP = (
    "Each mote's last belief about its own place, as it logged it. A place takes the colour of the nearest "
    "mote. The deviation is the model's, and holds only as far as the scales below do."
)
_TREE = "A group is drawn at the middle of its motes. One of them hosts it."


def write(run: Run) -> Results:
    outcome = read_outcome(run)
    write_data(run, outcome)
    traffic, notes = outcome.traffic, outcome.notes()
    facts = {
        "Motes": f"{len(outcome.estimates)}",
        "With a reading": f"{sum(each.basis in ('reading', 'faded') for each in outcome.estimates)}",
        "Messages": f"{traffic['messages']:,}",
        "Mean size": f"{traffic['payload_bits'] / max(traffic['messages'], 1):.0f} bits",
    }
    with styled():
        sections = [Section("Take care", " ".join(notes))] if notes else []
        for axis, feature in enumerate(outcome.features):
            sections.append(Section(feature.name, _MAP, map_figure(outcome, axis)))
        sections += [Section("The tree", _TREE, tree_figure(outcome)), _scales(outcome), _traffic(outcome)]
        write_report(run, facts, sections)
    return Results(headline(facts, notes))


def write_data(run: Run, outcome: Outcome) -> None:
    """All but the report."""
    write_tables(run.folder, {"field.csv": outcome.table()})
    write_summary(run.folder, outcome.summary())


def _scales(outcome: Outcome) -> Section:
    fitted = outcome.fitted()
    keys = [key for key in ("centre", "noise", "smooth", "jump", "drift") if key in fitted]
    rows = [
        [feature.name, *(f"{fitted[key][axis]:.4g}" for key in keys)]
        for axis, feature in enumerate(outcome.features)
    ]
    text = (
        "As a trial file would give them. A reading is off by about noise. A mote differs from its group by "
        "about smooth, and one time in ten by about jump. A place may change by drift in an hour."
    )
    return Section("Scales", text, table=[["Feature", *keys], *rows])


def _traffic(outcome: Outcome) -> Section:
    traffic = outcome.traffic
    rows = [
        ["Frames", "Count", "Payload bits", "Overhead bits"],
        ["Messages", *(f"{traffic[key]:,}" for key in ("messages", "payload_bits", "overhead_bits"))],
        ["Digests", f"{traffic['digests']:,}", "0", f"{traffic['digest_bits']:,}"],
    ]
    text = (
        f"Messages are {outcome.settings['method']}, within {outcome.settings['bits']} bits, and retries "
        "count. Overhead is our header and seal. Digests show who is alive and what was lost; they go on "
        "for as long as the motes run, and are counted up to each mote's last message."
    )
    return Section("Bits", text, table=rows)
