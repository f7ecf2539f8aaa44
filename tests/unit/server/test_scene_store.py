import pytest
from scenes import box

import mopn
from mopn.errors import ConflictError
from mopn.server.storage.scene_store import SceneStore

GATE = {"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 0]}


def test_saving_a_scene_keeps_comments_and_never_overwrites_another_edit(tmp_path):
    (file := tmp_path / "scene.toml").write_text(
        "# North door\nSize = [640, 480]\n"
        '[[zone]]\nname = "a"\npolygon = [[0, 400], [99, 400], [99, 300]]\n'
        '[[zone]]\nname = "b"  # by the stairs\npolygon = [[0, 400], [99, 400], [99, 300]]\n'
    )
    store = SceneStore(file)
    content, version = store.content(), store.version()
    floor = {"image": [[100, 400], [540, 400], [440, 200], [200, 200]], "metres": box(0, 0, 5, 8)}
    edited = content | {
        "zone": content["zone"][1:],
        "line": [GATE],
        "floor": floor | {"camera_height": 6},
        "alert": [],
    }
    store.save(edited, version)
    assert ("# North door" in file.read_text(), "# by the stairs" in file.read_text()) == (
        True,
        True,
    )
    assert (list(mopn.Scene(file).geometry.zones), store.content()["line"]) == (["b"], [GATE])
    with pytest.raises(ConflictError):
        store.save(content, version)
    store.save(content, store.version())
    assert store.content() == content
