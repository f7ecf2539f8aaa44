from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import encode, save, texture

from mopn.video.frame import resize
from mopn.video.source import limit_fps, open_source

PICTURE = texture(0, blur=6)


def test_times_come_from_timestamps_and_start_at_zero(tmp_path):
    video = encode(tmp_path / "a.mkv", [PICTURE] * 4, times=[5, 5.1, 5.6, 8])
    assert [frame.time for frame in open_source(video)] == pytest.approx([0, 0.1, 0.6, 3])


def test_grey_is_the_pictures_luma_even_after_the_picture_is_replaced(tmp_path):
    luma = cv2.cvtColor(resize(PICTURE, (40, 32)), cv2.COLOR_RGB2GRAY).astype(int)
    video = encode(
        tmp_path / "a.mp4", [np.rot90(PICTURE, -1)], prepare=lambda it: it.set_display_rotation(90)
    )
    for path in (video, save(tmp_path / "a.png", PICTURE)):
        (frame,) = open_source(path)
        assert np.abs(frame.grey((40, 32)) - luma).mean() < 1.5
        assert not replace(frame, picture=lambda size: 0 * PICTURE).grey((160, 128)).any()


@pytest.mark.parametrize(
    ("rate", "fps", "kept"), [(30, 30, 60), (30, 10, 20), (25, 10, 20), (10, 25, 20), (10, 0.5, 1)]
)
def test_fps_keeps_that_many_frames_a_second(tmp_path, rate, fps, kept):
    source = open_source(encode(tmp_path / "a.mkv", [PICTURE] * 2 * rate, rate=rate))
    assert len(list(limit_fps(source, fps))) == kept
