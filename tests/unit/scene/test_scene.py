"""`Scene` from a dict, and readings as rows."""

import markers
import numpy as np
import pytest
from scenes import box, result_with, scene

import mopn

ZONES = [{"name": name, "polygon": box(0, 0, 320, 480)} for name in ("left", "problem")]
LINES = [{"name": "gate", "points": [[320, 0], [320, 480]], "inside": [0, 240]}]


def test_a_dict_with_arrays_and_tuples_is_the_scene_of_the_file(tmp_path):
    zones = tuple({**zone, "polygon": np.array(zone["polygon"])} for zone in ZONES)
    given = {"size": (np.int64(640), 480), "zone": zones, "line": LINES}
    assert mopn.Scene(given).geometry.file == scene(tmp_path, zone=ZONES, line=LINES).geometry.file


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"size": (640, 480), "zones": ZONES}, "the scene: unknown key 'zones'; did you mean"),
        ({"size": (640, 480), "zone": [{"name": "a"}]}, r"zone 1 \('a'\): `polygon` is missing"),
        ({"size": (640, 480), 1: 2}, "unknown key '1'"),
        ({}, "`size` is missing"),
        (ZONES, "a file's path or a dict, not list"),
    ],
)
def test_a_wrong_dict_is_explained(given, cause):
    with pytest.raises(mopn.MopnError, match=cause):
        mopn.Scene(given)


def test_one_result_is_not_a_stream():
    with pytest.raises(mopn.MopnError, match="in a list"):
        mopn.Scene({"size": (640, 480)}).read(result_with([]))


def test_rows_are_those_of_the_csv(cli, fake_counter, marked_clip, tmp_path):
    readings = scene(tmp_path, zone=ZONES, line=LINES).read(fake_counter.stream(marked_clip))
    written = cli("count", marked_clip, "--scene", tmp_path / "scene.toml").rows
    rows = [reading.row() for reading in readings]
    assert [list(row.items()) for row in rows] == [
        [(heading, float(cell) if cell else None) for heading, cell in row.items()]
        for row in written
    ]
    assert (rows[-1]["gate_in"], type(rows[-1]["gate_in"]), rows[-1]["problem_2"]) == (1, int, None)


@pytest.mark.parametrize("start", [0, -60, 1.8e9])
def test_crossings_and_alerts_do_not_depend_on_where_the_times_begin(fake_counter, start):
    pictures = (markers.picture(markers.five_people(frame)) for frame in range(20))
    results = fake_counter.stream(mopn.Frames(pictures, times=start + np.arange(20) / 10))
    alerts = [{"above": 3, "seconds": 0.95}]
    readings = list(mopn.Scene({"size": (640, 480), "line": LINES, "alert": alerts}).read(results))
    assert readings[-1].lines["gate"] == (1, 0)
    assert [event.frame for each in readings for event in each.events] == [10]
