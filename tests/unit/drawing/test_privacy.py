from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import texture
from hypothesis import given
from hypothesis import strategies as st
from scenes import result_with

from mopn.drawing.privacy import PrivacyFilter
from mopn.video.frame import Frame

NOBODY_SEEN = result_with([])
FOLLOWING_ON = replace(NOBODY_SEEN, flow=np.zeros((6, 8, 2), np.float32))
SKIN = (224, 172, 140)
SIZE = (640, 480)


def portrait(height, middle=(320, 240)):
    """A face of this height, with eyes, brows and a mouth."""
    picture = np.full((480, 640, 3), 110, np.uint8)

    def oval(x, y, across, down, colour):
        centre = np.add(middle, (x * height, y * height)).round().astype(int).tolist()
        axes = (round(across * height), round(down * height))
        cv2.ellipse(picture, centre, axes, 0, 0, 360, colour, -1)

    oval(0, 0, 0.37, 0.5, SKIN)
    oval(0, 0.25, 0.12, 0.02, (90, 20, 20))
    for x in (-0.14, 0.14):
        oval(x, -0.05, 0.06, 0.025, (20, 20, 20))
        oval(x, -0.14, 0.08, 0.01, (20, 20, 20))
    return picture


def shown(privacy, pictures, result=FOLLOWING_ON):
    """The frames that may be shown, of pictures that are a second apart."""
    privacy_filter = PrivacyFilter(privacy)
    return [
        privacy_filter.apply(Frame.of(picture, index, index), result)
        for index, picture in enumerate(pictures)
    ]


def differs_by(picture, other):
    return np.abs(picture.astype(int) - other).max()


@pytest.mark.parametrize("privacy", ["blur", "background"])
@pytest.mark.parametrize("frames", [1, 20])
@pytest.mark.parametrize("height", [30, 100, 240, 480])
def test_a_still_face_that_the_model_misses_loses_its_features(privacy, frames, height):
    face = shown(privacy, [portrait(height)] * frames)[-1].picture(SIZE)
    # The features are darker than both the skin and the wall.
    assert (portrait(height).min(), face.min()) == (20, pytest.approx(110, abs=2))
    # From the middle of the face outwards, no eye or mouth makes a dip.
    green = face[..., 1].astype(int)
    for way in (green[240 - height // 20, 320:], green[240:, 320]):
        assert (way - np.minimum.accumulate(way)).max() < 10


def test_off_is_the_frame_itself():
    frame = Frame.of(texture(0))
    assert PrivacyFilter("off").apply(frame, NOBODY_SEEN) is frame


def test_blur_keeps_the_large_shapes_of_a_place():
    room = np.full((480, 640, 3), 200, np.uint8)
    room[240:] = 60
    (frame,) = shown("blur", [room])
    assert differs_by(frame.picture(SIZE)[np.r_[:225, 255:480]], room[np.r_[:225, 255:480]]) < 5


def test_a_background_has_no_passer_by_even_under_the_first_frame():
    frames = shown("background", [portrait(150, (32 * step, 240)) for step in range(1, 20)])
    assert differs_by(frames[0].picture(SIZE), 110) < 3
    assert differs_by(shown("background", [portrait(150)])[0].picture(SIZE), 110) < 3


def test_a_background_leaves_out_a_counter_at_which_someone_mostly_stands():
    privacy_filter = PrivacyFilter("background")
    for second in range(30):
        people = int(second % 3 > 0)
        picture = portrait(150) if people else np.full((480, 640, 3), 110, np.uint8)
        frame = Frame.of(picture, second, second)
        last = privacy_filter.apply(frame, replace(FOLLOWING_ON, count=people))
    assert differs_by(last.picture(SIZE), 110) < 3


def test_unrelated_photographs_each_have_their_own_background():
    dark_left, dark_right = np.full((2, 480, 640, 3), 200, np.uint8)
    dark_left[:, :320] = dark_right[:, 320:] = 40
    first, second = shown("background", [dark_left, dark_right], NOBODY_SEEN)
    assert (first.picture(SIZE)[240, 50, 0], second.picture(SIZE)[240, 50, 0]) == (40, 200)


def test_a_background_follows_a_lasting_change_however_long_it_has_run():
    day, night = (np.full((12, 16, 3), grey, np.uint8) for grey in (200, 40))
    assert shown("background", [day] * 3000 + [night] * 900)[-1].picture(SIZE).max() == 40


@given(
    st.sampled_from(["blur", "background"]),
    st.lists(st.tuples(st.integers(1, 300), st.integers(1, 300)), min_size=1, max_size=3),
)
def test_frames_of_any_and_changing_sizes_are_drawn_at_the_size_asked_for(privacy, sizes):
    for frame in shown(privacy, [texture(0, size) for size in sizes], NOBODY_SEEN):
        assert frame.picture((50, 30)).shape == (30, 50, 3)
