"""Sorts the motes' records into rounds, and finds the codebooks that they adopted."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from beliefwire.api.mixture import Floats
from beliefwire.formats.runs.run import Entry, Run
from beliefwire.reference.codebook.messages import Moments, Points, decode_moments, decode_points
from bw_shared.codebook.wire import CODEBOOK, SCALES

STEP_KINDS = ("round", "took", "made", "diffusing", "diffused")


@dataclass
class Share:
    """One mote's part in one round, from its `round` record on."""

    start: Entry
    steps: list[Entry] = field(default_factory=list)

    @property
    def name(self) -> bytes:
        return bytes(self.start.record.fields[0])

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.start.config["codebook"])

    def taken(self, stage: int) -> list[Entry]:
        return [each for each in self.steps if each.record.kind == "took" and each.record.fields[0] == stage]


@dataclass(frozen=True)
class Version:
    """A codebook, and the first time that each mote adopted it."""

    name: bytes
    scales: Moments
    points: Points
    scale: str
    size: int
    began_s: float
    adopted_s: dict[int, float]

    @property
    def label(self) -> str:
        """Its letters keep a spreadsheet from taking it for a number or a date."""
        return f"v{self.name[0]}-{self.name[1:].hex()}"

    @property
    def counts(self) -> Floats:
        return self.scales.to_counts(self.points.scores, self.scale)

    @property
    def agreed_s(self) -> float:
        return max(self.adopted_s.values())


def read_shares(run: Run) -> list[Share]:
    """In time order. Steps whose `round` record was lost are left out."""
    shares: list[Share] = []
    current: dict[tuple[int, int], Share] = {}
    for entry in sorted(run.entries(*STEP_KINDS), key=lambda entry: entry.record.index):
        key = entry.record.mote, entry.record.boot
        if entry.record.kind == "round":
            current[key] = Share(entry)
            shares.append(current[key])
        elif key in current and entry.record.fields[-1] == current[key].name:
            current[key].steps.append(entry)
    return sorted(shares, key=lambda share: share.start.time_s)


def read_versions(shares: list[Share]) -> list[Version]:
    """In the order that they were first adopted. One that cannot be decoded is left for `verify` to name."""
    holders: defaultdict[tuple[bytes, bytes, bytes], list[Share]] = defaultdict(list)
    for share in shares:
        for scales, codebook in zip(share.taken(SCALES), share.taken(CODEBOOK), strict=False):
            holders[share.name, scales.record.fields[2], codebook.record.fields[2]].append(share)
    versions = []
    for (name, scales_bytes, codebook_bytes), held in holders.items():
        settings = held[0].settings
        try:
            moments = decode_moments(scales_bytes, settings["features"])
            points = decode_points(codebook_bytes, settings["features"])
        except ValueError:
            continue
        adopted_s = {each.start.mote.number: each.taken(CODEBOOK)[0].time_s for each in reversed(held)}
        scale, began_s = settings["scale"], held[0].start.time_s
        if len(points.scores):
            versions.append(Version(name, moments, points, scale, settings["size"], began_s, adopted_s))
    return sorted(versions, key=lambda version: min(version.adopted_s.values()))
