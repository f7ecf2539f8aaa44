import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import difference, encode, save, texture
from hypothesis import given
from hypothesis import strategies as st
from services import eventually

from mopn import MopnError
from mopn.video.decoding import Clock
from mopn.video.frame import resize
from mopn.video.prefetch import prefetch
from mopn.video.source import limit_fps, open_source

PICTURE = texture(0, blur=6)


def test_times_come_from_timestamps_and_start_at_zero(tmp_path):
    video = encode(tmp_path / "a.mkv", [PICTURE] * 4, times=[5, 5.1, 5.6, 8])
    assert [frame.time for frame in open_source(video)] == pytest.approx([0, 0.1, 0.6, 3])


@given(st.lists(st.none() | st.floats(0, 1e5), min_size=1))
def test_time_always_moves_forward(stamps):
    times = list(map(Clock(rate=25).read, stamps))
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


def test_time_goes_on_when_timestamps_start_again():
    assert list(map(Clock(rate=10).read, [50, 50.1, 0, 0.5])) == pytest.approx([0, 0.1, 0.2, 0.7])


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


def test_prefetch_runs_ahead_but_only_so_far():
    made = []
    ahead = prefetch((made.append(number) or number for number in range(1000)), lambda _: 3)
    assert next(ahead) == 0
    eventually(lambda: len(made) >= 4)
    time.sleep(0.05)
    ahead.close()
    assert made == [0, 1, 2, 3]


def test_prefetch_delivers_everything_before_an_error():
    def failing():
        yield from range(5)
        raise MopnError("late")

    received = []
    with pytest.raises(MopnError, match="late"):
        received.extend(prefetch(failing(), lambda _: 3))
    assert received == list(range(5))
