"""The tables of a tracking run, by file name: a header, then rows of text."""

from beliefwire.formats.runs.folder import as_text
from beliefwire.jobs.track.steps import Message, leading_messages


def track_tables(messages: list[Message]) -> dict[str, list[list[str]]]:
    track = [["time_s", "x_m", "y_m", "var_x_m2", "var_y_m2", "cov_xy_m2", "mote"]]
    for message in leading_messages(messages):
        (xx, xy), (_, yy) = message.covariance_m2
        position = [f"{value:.4f}" for value in message.mean_m]
        spread = [f"{value:.6g}" for value in (xx, yy, xy)]
        track.append([f"{message.time_s:.3f}", *position, *spread, as_text(message.entry.mote.name)])
    sent = [["time_s", "mote", "bits", "payload_hex"]]
    for message in messages:
        payload = message.belief.message
        sent.append(
            [f"{message.time_s:.3f}", as_text(message.entry.mote.name), str(8 * len(payload)), payload.hex()]
        )
    return {"track.csv": track, "messages.csv": sent}
