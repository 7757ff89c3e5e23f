import random
import re
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from beliefwire.errors import InputError
from beliefwire.formats import gpx

WALK = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="a phone" xmlns="http://www.topografix.com/GPX/1/1"><trk>
<trkseg>
<trkpt lat="45.0" lon="7.0"><ele>250.5</ele><time>1970-01-02T00:00:00Z</time></trkpt>
<trkpt lat="45.1" lon="-7.0"><time>1970-01-02T02:00:01.5+02:00</time></trkpt>
</trkseg><trkseg/><trkseg>
<trkpt lat="45.2" lon="7.0"><ele></ele><time>1970-01-01T20:30:09-03:30</time></trkpt>
<trkpt lat="45.3" lon="7.0"><time>1970-01-02T00:00:10</time></trkpt>
</trkseg></trk></gpx>
"""


def read(folder, text):
    (folder / "walk.gpx").write_bytes(text.encode())
    return gpx.read_gpx(folder / "walk.gpx")


@pytest.mark.parametrize(
    "text",
    [WALK, WALK.replace("1.1", "1.0").replace("1/1", "1/0"), "\ufeff\r\n" + WALK.replace('"', "'")],
    ids=["1.1", "1.0", "retyped"],
)
def test_segments_zones_and_missing_elevations(tmp_path, text):
    document = read(tmp_path, text)
    assert [[(p.latitude, p.time.timestamp()) for p in each] for each in document.segments] == [
        [(45.0, 86_400), (45.1, 86_401.5)],
        [(45.2, 86_409), (45.3, 86_410)],
    ]
    assert document.segments[1][1].time.utcoffset().total_seconds() == 0 and not document.damage


def fixes(document):
    return [(p.longitude, p.time.timestamp()) for each in document.segments for p in each]


FIXES = [(7.0, 86_400), (-7.0, 86_401.5), (7.0, 86_409), (7.0, 86_410)]


@pytest.mark.parametrize(
    "then",
    ["", "\0" * 50, "</trkseg></trk></gpx>", WALK],
    ids=["nothing", "zeros", "a footer", "a new start"],
)
def test_a_file_cut_anywhere_gives_its_whole_points(tmp_path, then):
    for length in range(WALK.index("<trkpt"), WALK.rindex("</trkseg>")):
        start = WALK[:length]
        document, whole = read(tmp_path, start + then), start.count("</trkpt>")
        assert fixes(document) == FIXES[:whole] + FIXES * (then == WALK), start
        if broken := start.count("<trkpt") - whole:
            assert f"{broken} broken" in document.damage


@pytest.mark.parametrize(
    "text",
    [
        WALK.replace("<trk>", "<trk><name>Tom & Ann's <3 walk\x07</name>"),
        WALK.replace("<ele></ele>", "<extensions><osmand:speed>1</osmand:speed></extensions>"),
        WALK.replace("</trkseg><trkseg/>", "</trkseg></trk></gpx><trk>"),
        WALK.replace("<gpx", '<!DOCTYPE gpx SYSTEM "none.dtd"><gpx').replace("250.5", "&up;"),
        WALK.replace("1970-01-02T00:00:10", "1970-1-2T0:0:10Z"),
    ],
    ids=["a name", "a prefix", "after the end", "a doctype", "short fields"],
)
def test_other_flaws_cost_no_point(tmp_path, text):
    assert fixes(read(tmp_path, text)) == FIXES


def test_a_cut_may_fall_within_a_letter(tmp_path):
    (tmp_path / "walk.gpx").write_bytes((WALK[:-22] + "<trkpt><name>é").encode()[:-1])
    assert fixes(gpx.read_gpx(tmp_path / "walk.gpx")) == FIXES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<kml/>", "not GPX"),
        (WALK.replace("45.1", "45,1"), "not valid GPX"),
        (WALK.replace('lat="45.1"', ""), "not valid GPX"),
        (WALK.replace("45.1", "145.1"), "swapped"),
        (WALK.replace("45.1", "nan"), "not on the Earth"),
        (WALK.replace("1970-01-02T00:00:10", "02/01/1970 00:00"), "'02/01/1970 00:00' is not an ISO 8601"),
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx >&a;</gpx>', "entity"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit of 20 MB"):
        read(tmp_path, WALK.ljust(20_000_001))


@pytest.mark.parametrize("seed", range(3))
def test_what_is_written_is_gpx_and_reads_back(tmp_path, seed):
    rng = random.Random(seed)

    def place():
        """Some are so near zero that Python would print an exponent."""
        return [round(rng.uniform(-most, most) * rng.choice([1, 1e-7]), 8) for most in (90, 180)]

    def fix():
        return gpx.Point(*place(), datetime.fromtimestamp(round(rng.uniform(1e9, 2e9), 3), UTC))

    waypoints = [gpx.Point(*place(), name=name) for name in ("007", "<b>&amp;]]>", "Süd 北")]
    segments = [[fix() for _ in range(rng.randint(1, 9))] for _ in range(2)] + [[gpx.Point(*place())]]
    text = gpx.gpx_text(waypoints, {"estimate": segments[:2], "truth": segments[2:]})
    assert read(tmp_path, text) == gpx.Gpx(waypoints, segments, None)
    assert ElementTree.fromstring(text).tag == "{http://www.topografix.com/GPX/1/1}gpx"
    assert all(re.fullmatch(r"-?\d+\.\d+", each) for each in re.findall(r'l(?:at|on)="(.*?)"', text))


def test_a_name_that_xml_cannot_hold_is_refused():
    with pytest.raises(InputError, match="cannot hold the name"):
        gpx.gpx_text([gpx.Point(45, 7, name="a\x07")], {})
