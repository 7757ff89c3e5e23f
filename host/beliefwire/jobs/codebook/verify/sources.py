"""Were a mote's inputs real? A rerun proves nothing about messages that were made up."""

from dataclasses import dataclass

from beliefwire.formats.runs.run import Entry, Run
from beliefwire.jobs.codebook.rounds import Share
from beliefwire.results.verification import Check
from beliefwire.results.verification.logs import incomplete_motes
from bw_shared.codebook.gossip import words_per_piece

STAGE_NAMES = ("moments", "scales", "summary", "codebook")


@dataclass(frozen=True)
class Piece:
    """Part of a neighbour's d-KL estimate."""

    degree: int
    first_coordinate: int
    octets: bytes


class Sources(Check):
    """What goes down the tree must be the root's own bytes, so this also shows that the motes agree."""

    def __init__(self, run: Run, shares: list[Share]) -> None:
        super().__init__("Inputs")
        self._untraced = 0
        self._incomplete = incomplete_motes(run)
        self._made = {(entry.record.mote, *entry.record.fields) for entry in run.entries("made")}
        self._estimates = {
            (entry.record.mote, name, step): (degree, estimate)
            for entry in run.entries("diffused")
            for step, degree, _, estimate, name in [entry.record.fields]
        }
        for share in shares:
            self._check_share(share)
        if refused := run.entries("refused"):
            self.notes.append(f"motes dropped {len(refused):,} message(s) that they could not decode")

    def pieces(self, entry: Entry) -> list[Piece] | None:
        """What a `diffused` record used, from its neighbours' logs. None if that cannot be found."""
        sources, name, settings = entry.record.fields[2], entry.record.fields[-1], entry.config["codebook"]
        word_bytes, pieces = 2 * settings["features"], []
        for at in range(0, len(sources), 5):
            sender, degree, high, low, first = sources[at : at + 5].ljust(5, b"\0")
            its_degree, estimate = self._estimates.get((sender, name, high << 8 | low), (None, b""))
            if not self._traced(entry, sender, its_degree == degree, "an estimate"):
                return None
            octets = estimate[first * word_bytes :][: words_per_piece(entry.config) * word_bytes]
            pieces.append(Piece(degree, first * settings["features"], octets))
        return pieces

    def finish(self) -> Check:
        self.summary = f"{self.count:,} messages, each as its maker logged it"
        if self._untraced:
            self.notes.append(f"{self._untraced:,} input(s) fall where a log is incomplete")
        return self

    def _check_share(self, share: Share) -> None:
        for stage, stage_name in enumerate(STAGE_NAMES):
            seen = set()
            for entry in share.taken(stage):
                _, source, message, name = entry.record.fields
                maker = name[2] if stage % 2 else source
                self._traced(
                    entry, maker, (maker, stage, message, name) in self._made, f"a {stage_name} message"
                )
                if maker in seen:
                    self.fail(entry, f"it counted the {stage_name} of mote number {maker} twice")
                seen.add(maker)

    def _traced(self, entry: Entry, maker: int, is_logged: bool, what: str) -> bool:
        self.count += 1
        if not is_logged and maker in self._incomplete:
            self._untraced += 1
        elif not is_logged:
            self.fail(entry, f"it took {what} that mote number {maker} never made")
        return is_logged
