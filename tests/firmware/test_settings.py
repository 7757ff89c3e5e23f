"""Settings packed by the host's zlib, and unpacked by MicroPython's own `deflate`."""

import random
from pathlib import Path

import pytest

from beliefwire.control.messages import as_stored, settings_message
from beliefwire.errors import InputError
from support.trials import make_trial

ADC = {"kind": "adc", "inputs": [3], "period_ms": 2500}
JOBS = {
    "track": {},
    "codebook": {"sensor": ADC, "codebook": {"size": 9, "learn_s": 45}},
    "field": {"sensor": ADC, "field": {"centre": 830, "noise": 7, "smooth": 65, "jump": 240}},
}


@pytest.fixture(scope="module", params=["micropython", "ulab"])
def receive(request):
    with request.getfixturevalue(request.param).start(Path(__file__).with_name("settings_guest.py")) as mote:
        yield lambda config, message: mote.call("receive", config, message.hex())


def anchor_configs(folder, job="track"):
    rng = random.Random(job)
    motes = [{"number": n, "name": f"a{n}", "x_m": rng.uniform(0, 90), "y_m": 7 * n} for n in range(1, 10)]
    motes += [{"number": 10, "name": "beacon", "role": "beacon"}] * (job == "track")
    trial = make_trial(folder, job=job, motes=motes, **JOBS[job])
    return [as_stored(trial.config(mote)) | {"run": "Wiese süd"} for mote in trial.motes[:9]]


@pytest.mark.parametrize("job", JOBS)
def test_settings_arrive_whole_in_under_half_of_their_text(tmp_path, receive, job):
    for config in anchor_configs(tmp_path, job):
        message = settings_message(config, run_only=False)
        assert receive(config | {job: None, "seed": 5, "run": False}, message) == config
        assert receive(config | {"run": False}, settings_message(config, run_only=True)) == config
        assert len(message) < len(str(config[job]) + str(config["sensor"])) / 2


def test_settings_longer_than_the_window_arrive_and_longer_than_the_limits_are_refused(tmp_path, receive):
    config, rng = anchor_configs(tmp_path)[0], random.Random(0)
    long = config | {"notes": [rng.randbytes(600).hex()] * 2 + [rng.randbytes(400).hex()]}
    assert receive(config, settings_message(long, run_only=False)) == long
    for notes, limit in (("a" * 4096, "4,096"), (rng.randbytes(2100).hex(), "2,048")):
        with pytest.raises(InputError, match=limit):
            settings_message(config | {"notes": notes}, run_only=False)


def test_a_message_that_is_cut_short_or_of_the_first_release_is_refused(tmp_path, receive):
    config = anchor_configs(tmp_path)[0]
    message = settings_message(config, run_only=False)
    for damaged in (*(message[:size] for size in range(len(message))), message[:3] + b'\x80"one"}'):
        assert receive(config, damaged) is None
