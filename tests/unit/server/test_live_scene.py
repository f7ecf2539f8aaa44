import pytest
from scenes import box, camera, result_with, scene

from mopn.server.cameras import live_scene
from mopn.server.storage.scene_store import SceneStore

ZONE = {"name": "left", "polygon": box(0, 0, 320, 480)}


def test_a_served_scene_has_no_problem_once_a_wrong_edit_is_undone(tmp_path, monkeypatch):
    monkeypatch.setattr(live_scene, "RELOAD_SECONDS", -1)
    scene(tmp_path, zone=[ZONE])
    file = tmp_path / "scene.toml"
    good = file.read_text()
    served = live_scene.LiveScene("a", SceneStore(file), pytest.fail)

    file.write_text("oops")
    assert "left" in served.read(result_with([(100, 100)]), 10).zones
    assert "the scene before it is in use" in served.problem
    file.write_text(good)
    assert "left" in served.read(result_with([(100, 100)]), 10).zones
    assert served.problem is None


def test_a_wrong_scene_file_is_parsed_only_once(tmp_path, monkeypatch):
    monkeypatch.setattr(live_scene, "RELOAD_SECONDS", -1)
    (tmp_path / "scene.toml").write_text("oops")
    store = SceneStore(tmp_path / "scene.toml")
    served = live_scene.LiveScene("a", store, pytest.fail)
    monkeypatch.setattr(store, "geometry", pytest.fail)
    served.read(result_with([]), 10)
    assert "not valid TOML" in served.problem


def test_a_scene_that_does_not_fit_still_knows_its_numbers(tmp_path):
    metres = [[-3, 8], [3, 8], [3, 16], [-3, 16]]
    floor = {"image": camera(pitch=15)(metres), "metres": metres}
    near = {"name": "near", "polygon": box(0, 300, 640, 480)}  # the other reaches the horizon
    scene(tmp_path, zone=[ZONE, near], floor=floor)
    served = live_scene.LiveScene("a", SceneStore(tmp_path / "scene.toml"), pytest.fail)
    served.read(result_with([], size=(640, 360)), 10)
    assert [each.series.column for each in served.suspended if each.measure.published] == [
        "left",
        "near",
        "near_per_m2",
    ]
    served.read(result_with([]), 10)
    assert served.suspended is None
