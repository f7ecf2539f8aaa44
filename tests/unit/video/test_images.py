import numpy as np
from footage import difference, save, texture

from mopn.video.source import open_source

PICTURE = texture(0, blur=6)


def test_a_folder_is_read_in_natural_order_without_strays(tmp_path):
    for name in ["10.jpg", "2.JPG", "1.png"]:
        save(tmp_path / name, PICTURE)
    for stray in ["notes.txt", "._2.jpg"]:
        (tmp_path / stray).write_text("stray")
    frames = [(frame.index, frame.file, frame.time) for frame in open_source(tmp_path)]
    assert frames == [(0, "1.png", None), (1, "2.JPG", None), (2, "10.jpg", None)]
    assert [frame.time for frame in open_source(tmp_path, folder_fps=2)] == [0, 0.5, 1]


def test_what_is_transparent_is_not_seen(tmp_path):
    (frame,) = open_source(save(tmp_path / "a.png", np.dstack([PICTURE, 0 * PICTURE[..., 0]])))
    assert difference(frame, 255) == 0
