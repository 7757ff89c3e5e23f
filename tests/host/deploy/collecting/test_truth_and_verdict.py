"""Scripted flash logs of a known walk, the phone's record of it, and what `collect` makes of the two."""

import math
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pymap3d
import pytest

from beliefwire.deploy.collecting.opening import open_collection
from beliefwire.deploy.usb.capture import CaptureWriter
from beliefwire.errors import InputError
from beliefwire.formats.recording import TrackingRecording, Truth, load_tracking_recording
from beliefwire.formats.walk import read_path
from beliefwire.jobs.track.calibration.clock_offset import estimate_offset
from beliefwire.storage import write_durably
from beliefwire.trial import load_trial
from support.scripted_motes import ScriptedMote, collect, placed_trial

ORIGIN = (-33.92, 18.42)
START_S = 1_800_000_000
WALK_S = 150


def place_m(time_s):
    return 9 * math.sin(time_s / 11), 9 * math.sin(time_s / 17 + 1)


def segment(times_s, ahead_s=0, zone=UTC, extra="", east_m=0):
    points = []
    for time_s in times_s:
        x_m, y_m = place_m(time_s)
        latitude, longitude, _ = pymap3d.enu2geodetic(x_m + east_m, y_m, 0, *ORIGIN, 0)
        when = datetime.fromtimestamp(START_S + time_s + ahead_s, zone or UTC).replace(tzinfo=zone)
        body = f"{extra}<time>{when.isoformat()}</time>"
        points.append(f'<trkpt lat="{latitude:.8f}" lon="{longitude:.8f}">{body}</trkpt>')
    return f"<trkseg>{''.join(points)}</trkseg>"


def gpx(path, *segments, version="1.1"):
    space = f"http://www.topografix.com/GPX/{version.replace('.', '/')}"
    path.write_text(f'<gpx version="{version}" xmlns="{space}"><trk>{"".join(segments)}</trk></gpx>')
    return path


def with_origin(trial):
    site = f"[site]\nlatitude = {ORIGIN[0]}\nlongitude = {ORIGIN[1]}"
    trial.path.write_text(trial.path.read_text().replace("[site]", site))
    return load_trial(trial.path)


@pytest.fixture
def trial(tmp_path):
    return with_origin(placed_trial(tmp_path, anchors=4))


def download(trial, out, ends_s=None, without=()):
    """As if each anchor had been on USB throughout, with 2 dB of noise. Its log ends at `ends_s[name]`."""
    rng = np.random.default_rng(0)
    for mote in trial.motes:
        trial.roster.assign(f"02:00:00:00:00:{mote.number:02}", mote.name)
    collection = open_collection(out, trial, virtual=True)
    for mote in (mote for mote in trial.motes if mote.name not in without):
        mac = trial.roster.mac_of(mote.name)
        script, capture = ScriptedMote(trial, mote.name, mac), CaptureWriter(collection.console_folder)
        capture.write(script.lines(0, 1), START_S)
        for time_s in range(1, (ends_s or {}).get(mote.name, WALK_S) if mote.position_m else 0):
            dbm = rng.normal(-45 - 25 * math.log10(math.dist(place_m(time_s), mote.position_m[:2])), 2)
            capture.write(script.line(time_s, "reading", [round(100 * dbm)]), START_S + time_s)
        capture.close()
        collection.flash_folder(mac).mkdir(parents=True)
        write_durably(collection.visit_mark(mac), b"")


def again(trial, out, *options, status=1):
    """These motes send no beliefs, so their run is never usable."""
    return collect(trial, out, "--from", out, *options, status=status)


@pytest.mark.parametrize(
    "style",
    [
        {"zone": timezone(timedelta(hours=-9, minutes=-30))},
        {"zone": None},
        {"extra": "<ele>412.5</ele>"},
    ],
    ids=["zone", "no zone", "elevation"],
)
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_every_spelling_of_a_track_gives_the_same_path(tmp_path, style, version):
    parts = [segment(range(30, 50), **style), segment(range(20), **style), segment(range(20), **style)]
    path = read_path(gpx(tmp_path / "walk.GPX", *parts, version=version), ORIGIN, 1.5)
    times_s = [*range(20), *range(30, 50)]
    assert path.times_s.tolist() == [START_S + time_s for time_s in times_s]
    assert path.positions_m == pytest.approx(np.array([(*place_m(each), 1.5) for each in times_s]), abs=0.01)
    assert path.gaps_s() == [(START_S + 19, START_S + 30)]
    assert path.covers(START_S + np.array([-1, 19, 25, 30, 49.5])).tolist() == [0, 1, 0, 1, 0]


def test_in_a_sparse_track_only_a_new_segment_or_a_far_longer_step_is_a_gap(tmp_path):
    file = gpx(tmp_path / "walk.gpx", segment([0, 10, 20, 40]), segment([60, 70, 80, 200, 210]))
    assert np.subtract(read_path(file, ORIGIN, 0).gaps_s(), START_S).tolist() == [[40, 60], [80, 200]]


@pytest.mark.parametrize(
    ("segments", "origin", "complaint"),
    [
        ([segment(range(20)), segment(range(20), east_m=5)], ORIGIN, "at the same time"),
        ([segment(range(20))], ORIGIN[::-1], "swapped"),
        ([segment(range(20))], None, r"under \[site\]"),
        (
            ['<trkseg><trkpt lat="1" lon="2"/><trkpt lat="1" lon="3"/></trkseg>'],
            ORIGIN,
            "no track with times",
        ),
    ],
    ids=["two walkers", "elsewhere", "no origin", "no times"],
)
def test_a_track_that_cannot_be_the_walk_is_refused(tmp_path, segments, origin, complaint):
    with pytest.raises(InputError, match=complaint):
        read_path(gpx(tmp_path / "walk.gpx", *segments), origin, 0)


def test_the_phones_clock_is_corrected_its_gap_flagged_and_the_rest_of_its_day_left_out(trial, out):
    download(trial, out, {"a2": 100})
    parts = [segment(times_s, ahead_s=-7) for times_s in (range(-400, 60), range(80, 300))]
    file = gpx(out.with_name("phone.gpx"), *parts)
    again(trial, out, "--truth", file)
    file.unlink()
    output = again(trial, out)
    assert float(output.split("phone.gpx is ")[1].split()[0]) == pytest.approx(-7, abs=0.7)
    assert "    gap: 21 s" in output and "a2 has no readings for 50 s" in output
    assert output.endswith("Problem: No mote sent a belief.\nNOT USABLE: mend that, and repeat the run.\n")
    truth = load_tracking_recording(out).truth
    assert truth.times_s[[0, -1]] - START_S == pytest.approx([1, WALK_S - 1], abs=1)
    assert truth.at(START_S + 40)[:2] == pytest.approx(place_m(40), abs=0.7)
    assert not truth.covers(START_S + 70)


def test_local_time_passed_off_as_utc_is_refused_until_its_offset_is_given(trial, out):
    download(trial, out, without=["a4"])
    file = gpx(out.with_name("phone.gpx"), segment(range(WALK_S), ahead_s=7200))
    assert "--truth-ahead" in again(trial, out, "--truth", file, status=2)
    assert not (out / "truth.csv").exists()
    output = again(trial, out, "--truth", file, "--truth-ahead", 7200, status=0)
    assert output.endswith("To do: Plug in a4, and collect again.\nINCOMPLETE: do not pack up yet.\n")
    assert load_tracking_recording(out).truth.at(START_S + 40)[:2] == pytest.approx(place_m(40), abs=0.01)


def test_an_earlier_walk_along_the_same_way_is_not_taken_for_this_one(trial, out):
    download(trial, out)
    file = gpx(out.with_name("earlier.gpx"), segment(range(WALK_S), ahead_s=-300))
    output = again(trial, out, "--truth", file, status=2)
    assert float(output.split("give --truth-ahead ")[1].split(".\n")[0]) == pytest.approx(-300, abs=0.7)
    assert not (out / "truth.csv").exists()


def test_a_truth_table_of_the_users_own_is_never_replaced(trial, out):
    download(trial, out, dict.fromkeys(["a1", "a2"], 0))
    (out / "truth.csv").write_text(mine := f"time_s,x_m,y_m,z_m\n{START_S},0,0,0\n{START_S + 99},1,1,0\n")
    file = gpx(out.with_name("phone.gpx"), segment(range(WALK_S)))
    assert "Move that out" in again(trial, out, "--truth", file, status=2)
    output = again(trial, out)
    assert "No readings at all from a1, a2" in output and "at least 3 anchor(s)" in output
    assert (out / "truth.csv").read_text() == mine


@pytest.mark.parametrize(
    ("walk", "phone", "ahead_s"),
    [
        (place_m, place_m, 0.0),
        (lambda _: (3, 4), lambda _: (3, 4), None),
        (place_m, lambda time_s: (time_s / 20, -5 + time_s % 7), None),
        (*[lambda time_s: (9 * math.sin(time_s / 5), 9 * math.cos(time_s / 5))] * 2, None),
    ],
    ids=["right clock", "standing", "another walk", "even laps"],
)
def test_no_offset_is_invented(walk, phone, ahead_s):
    assert offset_found_s(walk, phone, range(WALK_S)) == ahead_s


def test_a_phone_that_recorded_a_small_part_of_the_walk_is_still_placed():
    ahead_s = offset_found_s(place_m, lambda time_s: place_m(time_s - 7), range(60, 110))
    assert ahead_s == pytest.approx(7, abs=2)


def offset_found_s(walk, phone, phone_times_s):
    anchors_m = np.array([[15, 0, 0], [0, 15, 0], [-15, 0, 0], [0, -15, 0]])
    times_s, motes = np.arange(0, WALK_S, 0.25), np.arange(4 * WALK_S) % 4
    distances_m = np.linalg.norm([walk(time_s) for time_s in times_s] - anchors_m[motes, :2], axis=1)
    dbm = np.random.default_rng(0).normal(-45 - 25 * np.log10(distances_m), 2)[:, None]
    truth = Truth(np.array(phone_times_s, float), np.array([(*phone(time_s), 0) for time_s in phone_times_s]))
    recording = TrackingRecording(
        None, list("abcd"), anchors_m, times_s, motes, ["rssi_dbm"], dbm, "rssi", None
    )
    return estimate_offset(recording, truth).ahead_s
