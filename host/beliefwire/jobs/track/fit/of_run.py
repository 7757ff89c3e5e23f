"""The fit of a run, from its logs."""

from dataclasses import replace

import numpy as np

from beliefwire.formats.configuration.features import READING_UNITS
from beliefwire.formats.runs.run import Entry, Run
from beliefwire.jobs.track.fit.evidence import Beliefs, Readings, Site
from beliefwire.jobs.track.fit.verdict import TOO_LITTLE, judge
from beliefwire.jobs.track.steps import Message
from beliefwire.results.fit import Fit


def judge_run(run: Run, track: list[Message]) -> Fit:
    """`track` has the beliefs that the network held."""
    entries = [
        each for each in run.entries("reading") if each.config["job"] == "track" and each.record.fields[0]
    ]
    if not (entries and track):
        return TOO_LITTLE
    settings = {entry.mote.name: entry.config["track"] for entry in entries}
    site = Site.of(settings, run.manifest.job_settings["box_centre_m"])
    anchors = {name: index for index, name in enumerate(site.names)}
    readings = Readings(
        np.array([entry.time_s for entry in entries]),
        np.array([anchors[entry.mote.name] for entry in entries]),
        np.array([entry.record.fields[0][0] for entry in entries]) / READING_UNITS[site.sensor.kind],
    )
    beliefs = Beliefs(
        np.array([message.time_s for message in track]),
        np.array([message.mean_m for message in track]),
        np.array([message.covariance_m2 for message in track]),
        np.array([message.belief.doubt for message in track]),
    )
    fit = judge(site, beliefs, readings)
    return replace(fit, facts=[*fit.facts, _describe_plane(entries[-1])])


def _describe_plane(entry: Entry) -> str:
    height_m = (entry.mote.position_m or [0, 0, 0])[2] - entry.config["track"]["height_mm"] / 1000
    return f"The track is in a plane: the target's height is taken to stay at z = {height_m:z.2f} m."
