import numpy as np
import pytest

from beliefwire.bench.central import track
from beliefwire.formats.model import default_model
from beliefwire.formats.recording import load_tracking_recording
from support.walks import loop, noisy_ranges, write_walk


def follow(folder, **walk):
    recording = load_tracking_recording(write_walk(folder, noisy_ranges, **walk))
    return track(recording, default_model("range"), particle_count=500)


@pytest.mark.parametrize("gap_s", [0, 300])
def test_the_default_model_follows_a_walk_and_finds_it_after_a_gap(tmp_path, gap_s):
    times_s = np.arange(480) / 8
    times_s[160:] += gap_s
    result = follow(tmp_path, times_s=times_s)
    errors_m = np.linalg.norm(result - loop(times_s)[:, :2], axis=1)
    assert np.sqrt(np.mean(errors_m[-160:] ** 2)) < 1


def test_later_readings_do_not_change_earlier_estimates(tmp_path):
    short = follow(tmp_path / "short", times_s=np.arange(50) / 8)
    long = follow(tmp_path / "long", times_s=np.arange(100) / 8)
    np.testing.assert_array_equal(short, long[:50])
