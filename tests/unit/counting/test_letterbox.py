import cv2
import markers
import numpy as np
from footage import barred

import mopn
from mopn.counting.letterbox import without_letterbox
from mopn.video.frame import Frame


def test_a_clock_in_a_bar_and_a_bar_on_one_side_change_nothing(fake_counter, fake_engines, plaza):
    picture = markers.stamped(plaza.picture(6), 16)
    with_clock = barred(picture, 0, 80)
    cv2.putText(with_clock, "2026-03-01 12:00:59", (20, 50), 0, 0.9, (255, 255, 255), 2)
    shifted = np.pad(picture, [(0, 120), (160, 0), (0, 0)])
    for changed, corner in ((with_clock, (0, 80)), (shifted, (160, 0))):
        result = fake_counter.count(changed)
        assert result.count == 16
        assert markers.misses(result.heads - corner, markers.crowd(16)).max() < 2
    assert fake_engines[0].extracted == [(640, 480)] * 2


def test_edges_that_fade_into_the_night_are_no_bars(plaza):
    x, y = np.meshgrid(np.linspace(-1, 1, 640), np.linspace(-1, 1, 480))
    night = plaza.picture(6) * np.clip(1 - 1.4 * np.hypot(x, y), 0, 1)[..., None]
    assert not night[:, :60].any()
    assert next(without_letterbox([Frame.of(night.astype(np.uint8))])).size == (640, 480)


def test_a_mark_in_a_thin_bar_leaves_it_a_bar_but_a_thick_one_may_hide_someone(plaza):
    for rows, size in ((16, (640, 480)), (120, (640, 600))):
        picture = np.pad(plaza.picture(6), [(rows, 0), (0, 0), (0, 0)])
        picture[2:10, 300:304] = 255
        assert next(without_letterbox([Frame.of(picture)])).size == size


def test_a_chosen_size_is_that_of_the_picture_between_the_bars(fake_engines):
    picture = barred(markers.picture(16), 200, 0)
    assert mopn.Counter("fast", megapixels=0.3072).count(picture).count == 16
    assert fake_engines[0].extracted == [(640, 480)]
