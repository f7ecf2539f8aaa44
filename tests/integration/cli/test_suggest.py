"""`mopn suggest`."""

import numpy as np
import pytest
from footage import save
from PIL import Image

import mopn
from mopn.datasets.own_footage import labelled_clip


def test_suggestions_are_frames_of_the_video_with_guesses_in_three_forms(cli, camera, tmp_path):
    folder = tmp_path / "label"
    assert cli("suggest", camera.video, "-o", folder, "--frames", 3).status == 0
    images = sorted((folder / "images").iterdir())
    assert [Image.open(image).size for image in images] == [(320, 240)] * 3
    guesses = labelled_clip(camera.video, folder / "labels.csv").heads
    assert list(guesses) == [int(image.stem[6:]) for image in images]
    for source in (camera.video, folder / "images"):
        for name in ("labels.csv", "cvat.xml", "via.json"):
            heads = labelled_clip(source, folder / name).heads
            assert np.vstack(list(heads.values())) == pytest.approx(
                np.vstack(list(guesses.values())), abs=0.6
            )
    assert cli("suggest", camera.video, "-o", folder).refused("may hold your labels")


def test_suggested_heads_are_seen_and_never_carried(cli, clip, tmp_path):
    assert cli("suggest", clip, "-o", tmp_path, "--frames", 10).status == 0
    seen = [result.heads for result in mopn.Counter(every_frame=True).stream(clip)]
    guesses = labelled_clip(clip, tmp_path / "labels.csv").heads
    assert len(guesses) == 10
    for index, heads in guesses.items():
        assert heads == pytest.approx(seen[index], abs=0.06)


def test_a_damaged_image_does_not_stop_suggestions(cli, plaza, tmp_path):
    save(tmp_path / "in" / "1.jpg", plaza.picture(5))
    (tmp_path / "in" / "2.jpg").touch()
    assert cli("suggest", tmp_path / "in", "-o", tmp_path / "out").status == 0
    assert [file.name for file in (tmp_path / "out" / "images").iterdir()] == ["1.jpg"]
