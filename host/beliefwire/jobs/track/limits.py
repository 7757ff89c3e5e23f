"""How much one replay may take on. docs/runs.md has all the limits."""

from beliefwire.errors import InputError
from beliefwire.formats.recording import Recording

MAX_READINGS = 200_000  # a replay's results are held in memory, and this keeps them under 1 GB


def check_size(recording: Recording) -> None:
    if (count := len(recording.times_s)) > MAX_READINGS:
        raise InputError(
            f"{recording.folder} has {count:,} readings, and the limit for one replay is {MAX_READINGS:,}. "
            "Split readings.csv by time."
        )
