"""A served scene file that is gone, or cannot be read, is a problem until it is back."""

import pytest
from scenes import box, result_with, scene

from mopn.server.cameras import live_scene
from mopn.server.storage.scene_store import SceneStore

ZONE = {"name": "Süd", "polygon": box(0, 0, 320, 480)}


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(live_scene, "RELOAD_SECONDS", -1)
    return tmp_path / "scene.toml"


def watch(store):
    """Returns a function that counts a frame, and gives its zones and the camera's problem."""
    served = live_scene.LiveScene("a", store, pytest.fail)
    return lambda: (list(served.read(result_with([(100, 100)]), 10).zones), served.problem)


@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.rename(file.with_name("other.toml")), "No such file"),
        (lambda file: file.write_text(""), "`size` is missing"),
        (lambda file: file.write_text(file.read_text("utf-8"), "latin-1"), "not UTF-8"),
        (lambda file: file.write_text(file.read_text("utf-8"), "utf-16"), "not UTF-8"),
    ],
)
def test_the_last_scene_stays_in_use_until_the_file_is_restored(file, required, spoil, cause):
    scene(file.parent, zone=[ZONE], alert=[{"above": 0.5}])
    good, look = file.read_bytes(), watch(SceneStore(file, required))
    assert look() == (["Süd"], None)
    spoil(file)
    for zones, problem in (look(), look()):
        assert zones == ["Süd"]
        assert cause in problem
        assert "the scene before it is in use" in problem
    file.write_bytes(good)
    assert look() == (["Süd"], None)


@pytest.mark.parametrize("required", [True, False])
def test_only_a_named_scene_is_missed_and_only_the_editor_makes_it(file, required):
    store = SceneStore(file, required)
    look = watch(store)
    zones, problem = look()
    assert (zones, "No such file" in str(problem), file.exists()) == ([], required, False)
    store.save({"size": [640, 480], "zone": [ZONE]}, store.version())
    assert look() == (["Süd"], None)
