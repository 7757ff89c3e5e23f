"""Feeds a recording to emulated motes."""

import numpy as np

from beliefwire.formats.configuration.features import feature_settings, to_counts
from beliefwire.formats.configuration.radios import emulated_radio
from beliefwire.formats.recording import load_recording
from beliefwire.formats.runs.manifest import save_manifest
from beliefwire.jobs.replaying import ReplayHooks, Request, feed, sensors_for
from beliefwire.virtual.emulator.session import Session

from ..mote.wire import frame_bytes
from .trial import USUAL_PERIOD_S, mote_table

_LINGER_PERIODS = 4  # for the last readings to be sent, and then counted


def _write_run(request: Request) -> None:
    recording = load_recording(request.recording)
    features, codes = sensors_for(recording)
    motes, (first_s, last_s) = len(recording.mote_names), recording.times_s[[0, -1]].tolist()
    period_s = max(USUAL_PERIOD_S, (last_s - first_s) / int(np.bincount(recording.mote_indices).max()))
    table = mote_table(motes, len(features), codes, period_s)
    radio = emulated_radio(request.conditions.radio, frame_bytes(len(features)), 0)
    session = Session(recording, radio, request.conditions, first_s)
    with session.running("average", [table] * motes, request.out) as network:
        feed(session, network, recording, to_counts(features, recording.values))
        network.run_until(session.time_us(last_s + _LINGER_PERIODS * period_s))
    save_manifest(session.manifest("average", feature_settings(features)), request.out)


HOOKS = ReplayHooks(_write_run)
