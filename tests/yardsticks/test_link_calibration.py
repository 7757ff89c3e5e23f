"""The fit between motes at known places, on real LoRa signal strengths."""

import json
from pathlib import Path

import pytest

from beliefwire.errors import InputError
from beliefwire.jobs.track.calibration.links import fit_links

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "lora-rssi"


def packets(name):
    return json.loads((FOLDER / f"{name}.json").read_text().replace("}\n{", "},{"))


def test_four_distances_give_the_published_path_loss():
    distances_m = (10, 20, 30, 40)
    probes = [(str(d), "anchor", each["RSSI"]) for d in distances_m for each in packets(f"dist{d}")]
    sensor = fit_links(probes, {"anchor": (0, 0, 0)} | {str(d): (d, 0, 0) for d in distances_m}).sensor
    assert sensor.scale == pytest.approx(-18.9, abs=4)
    assert sensor.offset + sensor.mote_offsets["anchor"] + 1.4 * sensor.scale == pytest.approx(-95.4, abs=1.5)


def test_the_log_with_mixed_up_anchors_is_refused():
    places_m = {"1": (0, 0), "2": (23.5, 0), "3": (23.5, 44), "4": (0, 44)}
    places_m |= {"spot 1": (11.75, 34), "spot 2": (6, 22), "spot 3": (11.5, 22)}
    probes = [
        (f"spot {spot}", each["Anchor"], each["RSSI"])
        for spot in (1, 2, 3)
        for each in packets(f"Target_position_{spot}")
    ]
    with pytest.raises(InputError, match="makes no sense"):
        fit_links(probes, places_m)
