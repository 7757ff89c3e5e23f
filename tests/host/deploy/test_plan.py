import re

import pytest

from beliefwire.deploy.plan import make_plan
from beliefwire.errors import InputError
from beliefwire.trial import create_trial, load_trial
from support.trials import beliefwire, make_trial, write_trial


def lora(region="EU868", **radio):
    return {"region": region, "radio": {"kind": "lora", **radio}}


def test_airtime_is_semtechs(tmp_path):
    # By the data sheet's formula, 64 bytes at SF7 and 125 kHz take 118.0 ms: at 1%, one frame in 11.8 s.
    spare_bytes = 64 - int(
        re.search(r"has (\d+) bytes", beliefwire("plan", write_trial(tmp_path, track={"bits": 128})))[1]
    )
    path = write_trial(
        tmp_path, **lora(frequency_mhz=868.1), beacon_ms=9000, track={"bits": 128 + 8 * spare_bytes}
    )
    said = beliefwire("plan", path)
    assert "64 bytes and takes 118.0 ms" in said and "one every 11.9 s" in said and "not measured" in said


def test_each_remedy_for_too_fast_a_beacon_fits(tmp_path):
    radio = {"frequency_mhz": 868.1, "sf": 8}
    said = beliefwire("plan", write_trial(tmp_path, **lora(**radio), beacon_ms=5000), exit_code=2)
    least_ms, sf, frequency_mhz = re.search(r"beacon_ms = (\d+).*sf = (\d+).*mhz = ([\d.]+)", said).groups()
    make_plan(make_trial(tmp_path, **lora(**radio), beacon_ms=int(least_ms)))
    make_plan(make_trial(tmp_path, **lora(**radio | {"sf": int(sf)}), beacon_ms=5000))
    make_plan(make_trial(tmp_path, **lora(**radio | {"frequency_mhz": float(frequency_mhz)}), beacon_ms=5000))
    with pytest.raises(InputError):
        make_plan(make_trial(tmp_path, **lora(**radio), beacon_ms=int(least_ms) - 1))


@pytest.mark.parametrize(("changes", "bits"), [(lora("AS923", sf=9), 512), ({}, 2000)])
def test_too_long_a_message_is_told_how_much_to_lose(tmp_path, changes, bits):
    with pytest.raises(InputError) as refusal:
        make_trial(tmp_path, **changes, track={"bits": bits})
    fitting = bits - int(re.search(r"take (\d+) off", str(refusal.value))[1])
    make_trial(tmp_path, **changes, track={"bits": fitting})
    with pytest.raises(InputError):
        make_trial(tmp_path, **changes, track={"bits": fitting + 8})


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        (lora(frequency_mhz=915), "frequency_mhz 863.063 to 864.937"),
        (lora(power_dbm=20), "from 2 to 14"),
        (lora(antenna_dbi=6), "from 2 to 10"),
        (lora("US915", bandwidth_khz=125), "must be 500"),
        (lora("AS923", sf=12), "lower sf"),
        (lora("US915", power_dbm=20) | {"board": "t3"}, "at most 17"),
    ],
)
def test_an_unlawful_radio_is_told_what_would_fit(tmp_path, changes, remedy):
    assert remedy in beliefwire("plan", write_trial(tmp_path, **changes), exit_code=2)


def test_no_mote_is_planned_past_its_duty_cycle(tmp_path):
    plan = make_plan(make_trial(tmp_path, **lora(frequency_mhz=868.1), beacon_ms=5000))
    assert all(0.005 < mote.air_share <= 0.01 for mote in plan.motes)


def test_a_day_too_long_for_log_or_battery_is_warned_of(tmp_path):
    assert not make_plan(make_trial(tmp_path, hours=0.5)).warnings
    log, battery = make_plan(make_trial(tmp_path, hours=20)).warnings
    assert "log fills" in log and "a1" in log and "battery runs out" in battery


@pytest.mark.parametrize("job", ["track", "field", "codebook"])
@pytest.mark.parametrize(("radio", "board"), [("espnow", "esp32"), ("lora", "t3"), ("lora", "heltec-v3")])
def test_a_new_trials_anchors_can_log_its_hours(tmp_path, radio, board, job):
    create_trial(tmp_path / "trial.toml", radio, board, "EU868", job=job)
    trial = load_trial(tmp_path / "trial.toml")
    anchors = [each for each in make_plan(trial).motes if each.mote.role == "anchor"]
    assert 0.5 < trial.file.hours < min(each.log_hours for each in anchors)
