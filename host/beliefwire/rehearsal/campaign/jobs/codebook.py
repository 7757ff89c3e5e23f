"""The codebook job under faults, judged by the air and the consoles. docs/codebook.md has the formats."""

from collections import Counter
from collections.abc import Iterator
from random import Random

from beliefwire.api.mixture import Floats
from beliefwire.jobs.codebook.settings import LEAST_BITS, Choices
from beliefwire.rehearsal.campaign.scenario import Band, Job, Setup
from beliefwire.rehearsal.campaign.trace import Trace
from bw_shared.codebook.pace import patience_ms, turn_ms
from bw_shared.codebook.wire import CODEBOOK, NAME_AT, PARENT_AT, REPORT

_TURNS = 5  # in a beat
_READINGS = 8  # in a beat
_NOISE_MV = 20
_PATIENCES = 2  # to recover in: a mote may wait out one, and then the round may have to start again
_LEARNING_MS = 120_000  # a round's 500 passes, on the slowest boards


def _set_up(rng: Random, band: Band, positions_m: Floats) -> Setup:
    """Eight codewords of two features, so that a summary takes several frames."""
    choices = Choices(size=8, method=rng.choice(("tree", "tree", "dkl")), bits=LEAST_BITS, threshold=0.5)
    table, size = choices.table(2, len(positions_m)), choices.frame_bytes(band.radio["kind"])
    radio = band.radio | {"max_frame_bytes": size, "duty_ppm": round(1e6 * band.duty)}
    config = {"radio": radio, "codebook": table}
    beat_ms = _TURNS * turn_ms(config)
    table |= {"learn_ms": 2 * beat_ms, "report_ms": beat_ms}
    sensor = {"kind": "adc", "inputs": [1, 2], "period_ms": beat_ms // _READINGS}
    recovery_beats = (_PATIENCES * patience_ms(config) + _LEARNING_MS) // beat_ms
    return Setup([table] * len(positions_m), sensor, size, beat_ms, _NOISE_MV, recovery_beats)


def _recovery_us(trace: Trace) -> int | None:
    """When the last report of every anchor is a new one, and all of them name one codebook."""
    last = {frame.sender: frame for frame in trace.frames if frame.kind == REPORT}
    reports = [last[mote] for mote in trace.survivors if mote in last and last[mote].start_us > trace.calm_us]
    names = {frame.plain[NAME_AT:PARENT_AT] for frame in reports}
    is_agreed = len(reports) == len(trace.survivors) and len(names) == 1
    return max(frame.start_us for frame in reports) if is_agreed else None


def _garbled(trace: Trace) -> Iterator[str]:
    made = {tuple(fields) for _, _, fields in trace.fields("made")}
    for mote, _, (stage, _, message, name) in (*trace.fields("took"), *trace.fields("refused")):
        if (stage, message, name) not in made:
            yield f"mote {mote} put together a message that nobody made for stage {stage} of {name.hex()}"


def _ambiguous(trace: Trace) -> Iterator[str]:
    """The host could not tell which of them decodes a report."""
    books = {(name, message) for _, _, (stage, message, name) in trace.fields("made") if stage == CODEBOOK}
    for name, count in Counter(name for name, _ in books).items():
        if count > 1:
            yield f"{count} codebooks have the name {name.hex()}"


def _story(trace: Trace) -> Iterator[tuple[int, str]]:
    for mote, time_us, (name, parent, _) in trace.fields("round"):
        yield (
            time_us,
            f"mote {mote} {f'joins mote {parent} in' if parent else 'starts'} round {name.hex()}",
        )
    for mote, time_us, (stage, _, _, name) in trace.fields("took"):
        if stage == CODEBOOK:
            yield time_us, f"mote {mote} adopts the codebook of {name.hex()}"


_CHECKS = {"garbled message": _garbled, "ambiguous codebook": _ambiguous}
JOB = Job("codebook", (3, 4), _set_up, _recovery_us, _CHECKS, _story)
