"""`count` and `preview` with `--scene`."""

import json

import markers
import numpy as np
import pytest
from footage import save
from PIL import Image
from scenes import box, camera, scene

pytestmark = pytest.mark.usefixtures("fake_engines")
GATE = {"name": "gate", "points": [[320, 100], [320, 380]], "inside": [600, 0]}
ZONE = {"name": "hall", "polygon": box(0, 200, 640, 480)}
LINE = {"name": "gate", "points": [[100, 300], [500, 300]], "inside": [0, 400]}
METRES = [[-3, 8], [3, 8], [3, 16], [-3, 16]]
FLOOR = {"image": camera()(METRES), "metres": METRES}


def test_events_are_json_lines_and_one_that_is_still_on_ends_with_the_footage(
    cli, marked_clip, tmp_path
):
    zone = {"name": 'Süd "1"', "polygon": box(0, 0, 640, 480)}
    alerts = [{"zone": zone["name"], "above": 2, "seconds": 1}, {"above": 500}]
    scene(tmp_path, zone=[zone], alert=alerts)
    outcome = cli(
        "count", marked_clip, "--scene", tmp_path / "scene.toml", "--events", tmp_path / "e.jsonl"
    )
    written = [json.loads(line) for line in (tmp_path / "e.jsonl").read_text().splitlines()]
    assert [
        (each["event"], each["zone"], each["frame"], each["cut_short"]) for each in written
    ] == [
        ("start", zone["name"], 10, False),
        ("end", zone["name"], 19, True),
    ]
    assert written[0]["value"] == pytest.approx(5, abs=0.01)
    assert "Alert started at 0:00:01.0" in outcome.err


def test_seconds_need_times(cli, tmp_path):
    scene(tmp_path, alert=[{"above": 2, "seconds": 1}])
    image = save(tmp_path / "a.png", markers.picture(5))
    assert cli("count", image, "--scene", tmp_path / "scene.toml").refused(
        "needs frames with times"
    )


def test_frames_too_far_apart_get_a_message_and_no_number(cli, marked_clip, tmp_path):
    scene(tmp_path, line=[GATE])
    outcome = cli("count", marked_clip, "--scene", tmp_path / "scene.toml", "--fps", 2)
    assert {(row["gate_in"], row["gate_out"]) for row in outcome.rows} == {("", "")}
    assert (outcome.status, outcome.err.count("too far apart")) == (0, 1)


def test_someone_who_crosses_a_line_leaves_one_zone_for_the_other(cli, marked_clip, tmp_path):
    halves = [
        {"name": "left", "polygon": box(0, 0, 320, 480)},
        {"name": "right", "polygon": box(320, 0, 640, 480)},
    ]
    scene(tmp_path, zone=halves, line=[GATE])
    options = ("--scene", tmp_path / "scene.toml", "--every-frame")
    first, *_, last = cli("count", marked_clip, *options).rows
    columns = ("left", "right", "gate_in", "gate_out")
    assert [first[name] for name in columns] == ["3.000", "2.000", "0", "0"]
    assert [last[name] for name in columns] == ["4.000", "1.000", "0", "1"]


def test_another_aspect_ratio_or_broken_toml_destroys_nothing(cli, marked_clip, tmp_path):
    (counts := tmp_path / "counts.csv").write_text("earlier")
    scene(tmp_path, (1920, 1080), zone=[ZONE])
    command = ("count", marked_clip, "-o", counts, "--scene", tmp_path / "scene.toml")
    assert cli(*command).refused("size: 1920x1080 has another aspect ratio")
    assert cli(*command, "--heads", tmp_path / "scene.toml").refused("it is also an input", 2)
    (tmp_path / "scene.toml").write_text("size = [640, 480]\nname = hall")
    assert cli(*command).refused("line 2")
    assert counts.read_text() == "earlier"


def test_the_csv_has_the_scenes_columns_and_python_gives_the_same(
    cli, marked_clip, fake_counter, tmp_path
):
    names = ["=站台", "a,b"]
    loaded = scene(
        tmp_path, zone=[ZONE | {"name": names[0]}], line=[LINE | {"name": names[1]}], floor=FLOOR
    )
    rows = cli("count", marked_clip, "--scene", tmp_path / "scene.toml").rows
    assert list(rows[0]) == [
        *("frame", "time", "count", "'=站台", "'=站台_per_m2", "a,b_in", "a,b_out"),
        *("'=站台_speed", "'=站台_direction", "problem"),
    ]
    zones = [reading.zones[names[0]] for reading in loaded.read(fake_counter.stream(marked_clip))]
    assert [float(row["'=站台"]) for row in rows] == pytest.approx(
        [each.count for each in zones], abs=1e-3
    )


@pytest.mark.parametrize("size", [(320, 240), (2560, 1920)])
def test_a_preview_draws_the_scene_on_a_frame(cli, tmp_path, size):
    Image.fromarray(markers.picture(5)).resize(size).save(image := tmp_path / "a.png")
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
