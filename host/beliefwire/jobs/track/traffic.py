"""What a run put on the air, beside what two other schemes would have."""

from collections.abc import Iterable
from typing import Any

from beliefwire.formats.configuration.radios import MAX_AIR_BYTES
from beliefwire.formats.runs.traffic import Traffic, forwarding
from beliefwire.jobs.track.steps import Message
from bw_shared.frames import SEAL_BYTES
from bw_shared.track.belief import BELIEF_HEADER_BYTES

READINGS_PER_FRAME = 8  # as many as a mote keeps for one step. Fewer only take more airtime
_VALUE_BYTES = 2  # the paper's 16 bits, for a coordinate or a reading
_AGE_BYTES = 1  # a reading that waits for its batch must say when it was taken


def compare_traffic(
    messages: list[Message], reading_counts: Iterable[int], config: dict[str, Any]
) -> dict[str, Traffic]:
    """`reading_counts` has a count for each mote."""
    radio = config["radio"]
    cloud_bytes = config["track"]["particles"] * _VALUE_BYTES * (len(messages[0].bounds) if messages else 0)
    room = MAX_AIR_BYTES["espnow"] - SEAL_BYTES - BELIEF_HEADER_BYTES
    cloud_frames = [min(room, cloud_bytes - sent) for sent in range(0, cloud_bytes, room)]
    return {
        "beliefs": _traffic(radio, (len(each.belief.message) for each in messages)),
        "all_particles": _traffic(radio, cloud_frames * len(messages)),
        "raw_readings": forwarding(radio, reading_counts, _VALUE_BYTES + _AGE_BYTES, READINGS_PER_FRAME),
    }


def unbatched_readings(reading_count: int, config: dict[str, Any]) -> Traffic:
    """What version 1 of summary.json means by `raw_readings`."""
    return forwarding(config["radio"], [reading_count], _VALUE_BYTES, most_per_frame=1)


def _traffic(radio: dict[str, Any], payload_bytes: Iterable[int]) -> Traffic:
    return Traffic.of(((radio, BELIEF_HEADER_BYTES + size) for size in payload_bytes), BELIEF_HEADER_BYTES)
