"""Runs the firmware on the paper's experiment and on telosb, and scores what its logs hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from beliefwire.bench.codebook.peers import kmeans
from beliefwire.bench.codebook.world import Setting, make_world
from beliefwire.formats.configuration.features import to_counts, to_values
from beliefwire.formats.recording import Recording, load_recording
from beliefwire.formats.runs.run import open_run
from beliefwire.jobs.codebook.outcome import Outcome
from beliefwire.jobs.codebook.records import float_method
from beliefwire.jobs.codebook.replay import replay
from beliefwire.jobs.codebook.settings import Choices
from beliefwire.progress import without_progress
from beliefwire.reference.codebook.dkl import diffuse
from beliefwire.reference.codebook.fit import distances, fit_up_tree
from beliefwire.reference.codebook.messages import decode_estimate
from beliefwire.virtual.emulator.links import Links
from beliefwire.virtual.emulator.session import Conditions

Scores = dict[str, float]


@contextmanager
def learned(
    recording: Recording, choices: Choices, conditions: Conditions, links: Links | None = None
) -> Iterator[Outcome]:
    with TemporaryDirectory() as folder:
        with without_progress():
            replay(recording, choices, conditions, Path(folder), links)
        yield Outcome(open_run(Path(folder)))


def on_moons(setting: Setting, choices: Choices, conditions: Conditions) -> Scores:
    """`float` is the same method in floats: from the motes' own start, or up their own tree."""
    world = make_world(setting, conditions.seed)
    with learned(world.recording(), choices, conditions, world.links) as outcome:
        final, features = outcome.final, outcome.features
        training = final.scales.to_scores(to_counts(features, world.training).astype(float), final.scale)
        if choices.method == "dkl":
            first = next(
                step for step in outcome.run.entries("diffusing") if step.record.fields[-1] == final.name
            )
            start = decode_estimate(first.record.fields[0], 2)
            books, _ = diffuse(start[None], training[None], world.links[None], float_method(outcome.settings))
            book = books[0, final.name[2] - 1]
        else:
            starts = [share.start.record for share in outcome.shares if share.name == final.name]
            parents = {record.mote - 1: record.fields[1] - 1 for record in starts}
            book = fit_up_tree(list(training), parents, choices.size, np.random.default_rng(0))
        return _costs(outcome) | {
            "distortion": world.distortion(outcome.codewords(final)),
            "float": world.distortion(to_values(features, final.scales.to_counts(book, final.scale))),
            "kmeans": world.distortion(kmeans(world.pooled, choices.size)),
        }


def on_recording(folder: Path, choices: Choices, conditions: Conditions) -> Scores:
    """Distances are in the recording's z-scores."""
    recording = load_recording(folder)
    spreads = recording.values.std(axis=0)
    scores = recording.values / spreads
    with learned(recording, choices, conditions) as outcome:
        return _costs(outcome) | {
            "distortion": float(distances(scores, outcome.codewords(outcome.final) / spreads).mean()),
            "kmeans": float(distances(scores, kmeans(scores, choices.size)).mean()),
        }


def _costs(outcome: Outcome) -> Scores:
    summary = outcome.summary()
    keys = ("bits_per_mote", "payload_bits_per_mote", "raw_bits_per_mote", "frames_per_mote")
    is_whole = summary["motes_agreed"] == summary["motes_heard"] == summary["motes"]
    return {key: summary[key] for key in keys} | {
        "time_s": outcome.final.agreed_s - outcome.shares[0].start.time_s,
        "whole": float(is_whole),
    }
