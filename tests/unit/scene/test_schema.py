import numpy as np
import pytest
from PIL import Image
from scenes import box, camera, scene

import mopn
from mopn.drawing.text import render_tag, undrawable

ZONE = {"name": "hall", "polygon": box(0, 200, 640, 480)}
LINE = {"name": "gate", "points": [[100, 300], [500, 300]], "inside": [0, 400]}
METRES = [[-3, 8], [3, 8], [3, 16], [-3, 16]]
FLOOR = {"image": camera()(METRES), "metres": METRES}
MANY = [*METRES, [0, 12], [1, 10]]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"zones": [ZONE]}, "unknown key 'zones'; did you mean 'zone'"),
        ({"zone": ZONE}, r"zone: expected tables headed \[\[zone\]\]"),
        (
            {"zone": [{"name": "a", "poligon": []}]},
            r"zone 1 \('a'\): unknown key 'poligon'; did you mean",
        ),
        ({"zone": [{"name": "a"}]}, r"zone 1 \('a'\): `polygon` is missing"),
        (
            {"zone": [ZONE | {"polygon": [[0, 0], [9, 9], [9, 0], [0, 9]]}]},
            r"'hall'.*crosses itself near \(4, 4\)",
        ),
        ({"zone": [ZONE | {"polygon": [[0, 0], [5, 5], [9, 9]]}]}, "'hall'.*not in one line"),
        ({"zone": [ZONE | {"polygon": [[0, 0, 1]]}]}, "'hall'.*polygon: expected points"),
        ({"zone": [ZONE | {"polygon": [[n, n * n] for n in range(2001)]}]}, "limit of 2000"),
        ({"zone": [ZONE | {"polygon": box(700, 0, 900, 50)}]}, "'hall'.*outside the 640x480"),
        ({"zone": [ZONE | {"name": "a\nb"}]}, "must be one line"),
        ({"zone": [ZONE, ZONE]}, "zone 2.*is repeated: it is taken by zone 1"),
        ({"zone": [ZONE | {"name": "Count"}]}, "taken by a column"),
        ({"zone": [ZONE | {"name": "gate_in"}], "line": [LINE]}, "line 1.*'gate_in' is repeated"),
        ({"line": [LINE | {"inside": [7, 300]}]}, "line 1.*`inside` lies on the line"),
        ({"line": [LINE | {"points": [[1, 1], [1, 1]]}]}, "line 1.*two points are the same"),
        (
            {"floor": FLOOR | {"metres": [[0, 0], [1, 1], [2, 2], [0, 5]]}},
            "floor: .*`metres` are collinear",
        ),
        ({"floor": FLOOR | {"metres": (100 * np.array(METRES)).tolist()}}, "must be in metres"),
        ({"floor": FLOOR | {"camera_height": 20}}, "floor: .*about 6.* not 20"),
        (
            {"zone": [ZONE], "ignore": [{"polygon": ZONE["polygon"]}]},
            "'hall'.*all of it is ignored",
        ),
        ({"floor": FLOOR | {"metres": METRES[:3]}}, "floor: .*have 4 and 3"),
        ({"floor": FLOOR | {"metres": [METRES[n] for n in (0, 1, 3, 2)]}}, "floor: .*same order"),
        (
            {"floor": {"image": camera()(MANY), "metres": [*METRES, [2, 14], [1, 10]]}},
            "floor: .*point 5",
        ),
        ({"floor": FLOOR | {"image": camera(1.7, 5)(METRES)}}, "floor: .*camera 1.7 m above"),
        (
            {"zone": [ZONE], "alert": [{"zone": "hal", "above": 2}]},
            "alert 1: there is no zone 'hal'",
        ),
        (
            {"zone": [ZONE], "alert": [{"zone": "hall", "above": 2, "unit": "per_m2"}]},
            r"alert 1: .*needs a \[floor\]",
        ),
        ({"alert": [{"above": 2, "clear": 3}]}, "alert 1: `clear` must not be higher"),
        ({"alert": [{"above": "nan"}]}, "alert 1: above: .*finite"),
    ],
)
def test_a_wrong_entry_is_named(tmp_path, entries, cause):
    with pytest.raises(mopn.MopnError, match=f"scene.toml: .*{cause}"):
        scene(tmp_path, **entries)


def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path):
    clean = scene(
        tmp_path,
        zone=[{"name": "Süd", "polygon": box(0, 0, 9, 9)}],
        alert=[{"zone": "Süd", "above": 2}],
    )
    (tmp_path / "b.toml").write_bytes(
        '\ufeffSize = [640.0, 480]\r\n[[Zone]]\r\nNAME = " Su\u0308d"\r\n'
        "polygon = [[0, 0], [9, 0], [9, 9], [0, 9],]\r\n"
        "[[alert]]\r\nzone = 'SÜD'\r\nabove = '2'\r\nunit = 'People'".encode()
    )
    assert mopn.Scene(tmp_path / "b.toml").geometry.file == clean.geometry.file


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("above = 2,5", "write decimals with a point"),
        ("inside = [950; 900]", "separate values with commas"),
        ("name = \u201chall\u201d", "use straight quotes"),
        ("name\xa0= 'hall'", "it holds a special space"),
        ("name = hall", "put text in quotes"),
        ("North door, 2nd floor", "begin a title or a note with #"),
    ],
)
def test_what_toml_forbids_gets_its_line_and_a_remedy(tmp_path, typed, remedy):
    (tmp_path / "a.toml").write_text(f"size = [640, 480]\n{typed}\n", "utf-8")
    with pytest.raises(mopn.MopnError, match=f"at line 2, .*; {remedy}"):
        mopn.Scene(tmp_path / "a.toml")


def test_another_aspect_ratio_or_broken_toml_destroys_nothing(cli, clip, tmp_path):
    (counts := tmp_path / "counts.csv").write_text("earlier")
    scene(tmp_path, (1920, 1080), zone=[ZONE])
    command = ("count", clip, "-o", counts, "--scene", tmp_path / "scene.toml")
    assert cli(*command).refused("size: 1920x1080 has another aspect ratio")
    assert cli(*command, "--heads", tmp_path / "scene.toml").refused("it is also an input", 2)
    (tmp_path / "scene.toml").write_text("size = [640, 480]\nname = hall")
    assert cli(*command).refused("line 2")
    assert counts.read_text() == "earlier"


def test_the_csv_has_the_scenes_columns_and_python_gives_the_same(cli, clip, counter, tmp_path):
    names = ["=站台", "a,b"]
    loaded = scene(
        tmp_path, zone=[ZONE | {"name": names[0]}], line=[LINE | {"name": names[1]}], floor=FLOOR
    )
    rows = cli("count", clip, "--scene", tmp_path / "scene.toml").rows
    assert list(rows[0]) == [
        *("frame", "time", "count", "'=站台", "'=站台_per_m2", "a,b_in", "a,b_out"),
        *("'=站台_speed", "'=站台_direction"),
    ]
    zones = [reading.zones[names[0]] for reading in loaded.read(counter.stream(clip))]
    assert [float(row["'=站台"]) for row in rows] == pytest.approx(
        [each.count for each in zones], abs=1e-3
    )


@pytest.mark.parametrize("pair", ["ΣΩ", "жщ", "站台", "승강", "のホ", "رص", "שע", "पल", "ชล"])
def test_every_script_has_its_own_glyphs(pair):
    one, other, unknown = (render_tag([char], 30) for char in (*pair, "?"))
    assert undrawable(pair) == ""
    assert not any(np.array_equal(one, each) for each in (other, unknown))


@pytest.mark.parametrize("size", [(320, 240), (2560, 1920)])
def test_a_preview_draws_the_scene_on_a_frame(cli, plaza, tmp_path, size):
    Image.fromarray(plaza.picture(5)).resize(size).save(image := tmp_path / "a.png")
    scene(tmp_path, zone=[ZONE], line=[LINE], floor=FLOOR)
    assert cli("preview", image, "-o", tmp_path / "plain.png").status == 0
    outcome = cli(
        "preview", image, "-o", tmp_path / "drawn.png", "--scene", tmp_path / "scene.toml"
    )
    assert "the camera 6.0 m up" in outcome.err
    plain, drawn = (
        np.array(Image.open(tmp_path / name))[24:, 48:] for name in ("plain.png", "drawn.png")
    )
    changed = (plain != drawn).any(axis=2)
    assert changed[round(len(changed) * 200 / 480)].mean() > 0.95  # the zone's upper edge
    assert changed.mean() < 0.25
    assert cli("preview", image, "-o", tmp_path / "b.png", "--frame", 3).refused("has no frame 3")
