"""Feeds a recording to emulated motes that learn a codebook."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefwire.errors import InputError
from beliefwire.formats.configuration.fault_codes import code_counts, codes_among, has_code
from beliefwire.formats.configuration.features import MOST_FEATURES, Feature, bulk_span, to_counts
from beliefwire.formats.configuration.radios import emulated_radio
from beliefwire.formats.recording import Recording, load_recording
from beliefwire.formats.runs.manifest import save_manifest
from beliefwire.formats.toml import check
from beliefwire.jobs.codebook.settings import AT_THE_END_S, Choices
from beliefwire.jobs.replaying import ReplayHooks, Request, feed
from beliefwire.progress import with_spinner
from beliefwire.virtual.air import Transmission
from beliefwire.virtual.emulator.links import Links, connecting_range_m, reach_along
from beliefwire.virtual.emulator.network import Network
from beliefwire.virtual.emulator.session import Conditions, Session
from bw_shared.codebook.pace import patience_ms, turn_ms
from bw_shared.codebook.wire import BODY_AT

_QUIET_TURNS = 40  # longer than any wait of a mote that is still in a round
_MOST_PATIENCES = 5


def replay(
    recording: Recording, choices: Choices, conditions: Conditions, folder: Path, links: Links | None = None
) -> None:
    """Write the logs and manifest of a run into an empty folder. With `links`, only those carry frames."""
    codes = codes_among(recording.values)
    features = _sensors(recording, ~has_code(recording.values, codes), choices.scale)
    times_s, mote_count = recording.times_s.tolist(), len(recording.mote_names)
    radio = emulated_radio(conditions.radio, BODY_AT, 8 * (choices.frame_bytes(conditions.radio) - BODY_AT))
    session = Session(recording, radio, conditions, times_s[0])
    table = choices.table(len(features), mote_count, code_counts(features, codes))
    table["learn_ms"] = session.time_us(min(times_s[0] + choices.learn_s, times_s[-1])) // 1000 + 1
    if len({feature.decimals for feature in features}) > 1:
        table["scale"] = "each"  # counts in different steps cannot be compared
    reach = None if links is None else reach_along(links)
    with session.running("codebook", [table] * mote_count, folder, reach) as network:
        feed(session, network, recording, to_counts(features, recording.values))
        with with_spinner("Learning"):
            settle(network, {"radio": radio, "codebook": table})
    save_manifest(
        session.manifest("codebook", {"features": [each.model_dump() for each in features]}), folder
    )


def settle(network: Network, config: dict[str, Any]) -> None:
    """Run on until the air is silent, or the motes have plainly failed to agree."""
    report_ms, motes = config["codebook"]["report_ms"], config["codebook"]["motes"]
    silence_us = 1000 * ((_QUIET_TURNS + motes) * turn_ms(config) + report_ms)
    last_us = network.now_us

    def note(transmission: Transmission) -> None:
        nonlocal last_us
        last_us = transmission.end_us

    network.air.on_start = note
    stride_us = 1000 * _QUIET_TURNS * turn_ms(config)
    end_us = last_us + silence_us + 1000 * _MOST_PATIENCES * patience_ms(config)
    while network.now_us < min(last_us + silence_us, end_us):
        network.run_until(network.now_us + stride_us)


def _sensors(recording: Recording, is_usable: NDArray[np.bool_], scale: str) -> list[Feature]:
    """Features that may get a common scale are counted in the same steps."""
    names, columns = recording.columns, recording.values[is_usable].T
    if not is_usable.any():
        raise InputError(f"{recording.folder}: each reading has a fault code, such as -9999.")
    if len(names) > MOST_FEATURES:
        raise InputError(
            f"{recording.folder} has {len(names)} features, and motes take at most {MOST_FEATURES}. "
            f"Remove some of these columns: {names!r:.300}"
        )
    spans = np.array([bulk_span(column) for column in columns])
    alike = scale == "common" or (
        scale == "auto" and spans[spans > 0].min(initial=np.inf) * 100 > spans.max()
    )
    return [
        Feature.resolving(name, column, float(spans.max() if alike else span))
        for name, column, span in zip(names, columns, spans, strict=True)
    ]


def _write_run(request: Request, **given: Any) -> None:
    """`given` has keys of `Choices`. By default the motes learn at the recording's end."""
    if given.get("method") != "dkl" and (idle := given.keys() & {"kernel", "width", "batch", "threshold"}):
        raise InputError(f"--{min(idle)} is for --method dkl only.")
    recording = load_recording(request.recording)
    choices = check({"learn_s": AT_THE_END_S} | given, Choices, "the options")
    conditions = request.conditions
    if conditions.range_m is None and recording.mote_positions_m is not None:
        conditions = replace(conditions, range_m=connecting_range_m(recording.mote_positions_m))
        request.say(f"No --range-m, so motes hear each other within {conditions.range_m:.4g} m.")
    replay(recording, choices, conditions, request.out)


HOOKS = ReplayHooks(_write_run)
