import numpy as np
import pytest

from beliefwire.errors import InputError
from support.trials import TRIANGLE, make_trial

# At 45° on WGS 84, a degree is 111,132 m northwards and 78,847 m eastwards.
PLACES = [(45.0, 7.0), (45.0, 7.001), (45.001, 7.0)]
METRES = np.array([[0, 0, 0], [78.847, 0, 0], [0, 111.132, 0]])
UNPLACED = [{}] * 3


def in_degrees(places):
    return [{"latitude": latitude, "longitude": longitude} for latitude, longitude in places]


def gpx(names=("a1", "a2", "a3"), version="1.1", places=PLACES):
    points = "".join(
        f'<wpt lat="{lat}" lon="{lon}">{"<ele>250</ele>" * (n == 0)}<name>{name}</name></wpt>'
        for n, (name, (lat, lon)) in enumerate(zip(names, places, strict=True))
    )
    namespace = "http://www.topografix.com/GPX/" + version.replace(".", "/")
    return f'<gpx version="{version}" xmlns="{namespace}">{points}</gpx>'


def positions(trial):
    return np.array([mote.position_m for mote in trial.motes if mote.role == "anchor"])


def from_file(folder, name, text, anchors=UNPLACED):
    (folder / name).write_bytes(text.encode())
    return make_trial(folder, anchors, site={"positions": name})


@pytest.mark.parametrize(("north", "east"), [(1, 1), (1, -1)])
def test_degrees_become_metres_east_and_north(tmp_path, north, east):
    trial = make_trial(tmp_path, in_degrees([(north * lat, east * lon) for lat, lon in PLACES]))
    assert positions(trial) == pytest.approx(METRES * [east, north, 0], abs=0.002)
    assert trial.origin == (north * 45, east * 7)


def test_a_site_may_span_the_date_line(tmp_path):
    trial = make_trial(tmp_path, in_degrees([(-45, 179.9995), (-45, -179.9995), (-44.999, 179.9995)]))
    assert positions(trial) == pytest.approx(METRES, abs=0.002)


def test_metres_and_degrees_mix_around_a_stated_origin(tmp_path):
    anchors = [{"x_m": 0, "y_m": 0}, *in_degrees(PLACES[1:])]
    assert positions(make_trial(tmp_path, anchors, site={"lat": 45, "lon": 7})) == pytest.approx(
        METRES, abs=0.002
    )
    with pytest.raises(InputError, match="To mix them"):
        make_trial(tmp_path, anchors)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.gpx", gpx()),
        ("s.GPX", '\ufeff<?xml version="1.0" encoding="UTF-8"?>\r\n' + gpx(["A1", " A2 ", "A3"], "1.0")),
        ("s.csv", "mote,latitude,longitude\na1,45,7\na2,45,7.001\na3,45.001,7\nhut,45,8\nhut,46,8"),
        ("s.csv", "\ufeffSurvey\r\n\r\nLon;Name;Lat\r\n7,0000;a1;45\r\n7,0010;a2;45\r\n7;a3;45,0010\r\n;;"),
        ("s.csv", "Mote\tX (m)\tY (m)\tz_m\na1\t0\t0\t\na2\t78.847\t0\t\na3\t0\t111.132\t"),
    ],
    ids=["gpx 1.1", "gpx 1.0", "degrees", "spreadsheet", "metres"],
)
def test_every_kind_of_file_gives_the_same_positions(tmp_path, name, text):
    assert positions(from_file(tmp_path, name, text)) == pytest.approx(METRES, abs=0.002)


def test_a_mote_may_name_its_waypoint_and_its_height(tmp_path):
    anchors = [{"waypoint": "004", "z_m": 2}, {"name": "Zürich 2"}, {"name": "<b>"}]
    trial = from_file(tmp_path, "s.gpx", gpx(["004", "Zu\u0308rich\u00a02", "&lt;b&gt;"]), anchors)
    assert positions(trial) == pytest.approx(METRES + np.diag([2, 0, 0])[:, ::-1], abs=0.002)


def test_a_tables_heights_yield_to_the_trial_files(tmp_path):
    table = "mote,x_m,y_m,z_m\na1,0,0,1\na2,9,0,2\na3,0,9,3"
    assert positions(from_file(tmp_path, "s.csv", table, [{}, {"z_m": 0}, {}]))[:, 2].tolist() == [1, 0, 3]


@pytest.mark.parametrize(
    ("anchors", "message"),
    [
        (in_degrees([*PLACES[:2], (7.0, 45.001)]), "of 'a3' look swapped"),
        (in_degrees([(7.0, 45.0), *PLACES[1:]]), "of 'a1' look swapped"),
        (in_degrees([place[::-1] for place in PLACES]), "latitudes and longitudes look swapped"),
        (in_degrees([(-122.0, 37.0)] * 3), "past the pole"),
        (in_degrees([*PLACES[:2], (45.001, -7.0)]), "Is a sign or a digit wrong"),
        (in_degrees([(45.0, 7.0), (45.001, 7.001), (45.002, 7.00201)]), "in a line"),
        ([{"x_m": x, "y_m": 2 * x, "z_m": x * x} for x in (0, 5, 9)], "in a line"),
        ([*TRIANGLE, TRIANGLE[0]], "'a1' and 'a4' have the same position"),
        ([*TRIANGLE, {"x_m": 500_000, "y_m": 0}], "wider than the limit"),
        ([*TRIANGLE, {"x_m": 1}], "both x_m and y_m"),
        ([*TRIANGLE, {"waypoint": "004"}], "names no file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_survey_is_refused(tmp_path, anchors, message):
    with pytest.raises(InputError, match=message):
        make_trial(tmp_path, anchors)


def test_a_site_that_only_looks_swapped_can_be_confirmed(tmp_path):
    anchors = in_degrees([place[::-1] for place in PLACES])
    assert make_trial(tmp_path, anchors, site={"latitude": 7, "longitude": 45}).origin == (7, 45)


def test_anchors_nearly_in_a_line_are_warned_of(tmp_path):
    anchors = [{"x_m": x, "y_m": y} for x, y in [(0, 0), (50, 10), (100, 0)]]
    assert "nearly in a line" in make_trial(tmp_path, anchors).setup.warnings[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.gpx", gpx(["a1", "a2", "hut"]), "no point called 'a3', only .'a1', 'a2', 'hut'."),
        ("s.gpx", gpx(["a1", "a1", "a3"]), "2 points called 'a1'"),
        ("s.gpx", gpx(places=[(7.0, 45.0), *PLACES[1:]]), "of 'a1' look swapped"),
        ("s.csv", "mote,x_ft,y_ft\na1,0,0", "never guessed"),
        ("s.csv", "mote,x,y\na1,0,0", "never guessed"),
        ("s.csv", "mote,x_m,y_m,z\na1,0,0,1", "never guessed"),
        ("s.csv", "mote,lat,lon\na1,-122,37", "line 2: latitude -122.0 is past the pole"),
        ("s.csv", "mote,lat,lon\na1,45°30'N,7°E", "line 2: lat is .* not a plain"),
        ("s.csv", "mote,lat\na1,45", "longitude is missing"),
        ("s.csv", "mote,lat,lon,x_m,y_m\na1,45,7,0,0", "both metres and degrees"),
        ("s.kml", "<kml/>", ".gpx or .csv"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_of_positions_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, name, text)
