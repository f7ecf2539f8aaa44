import cv2
import numpy as np
import pytest
from footage import encode

from mopn.counting.letterbox import without_letterbox
from mopn.datasets.synthetic.plaza import Plaza
from mopn.video.frame import Frame


def barred(picture, across, down):
    return np.pad(picture, [(down, down), (across, across), (0, 0)])


@pytest.mark.parametrize(("across", "down"), [(106, 0), (0, 80), (440, 0), (60, 44)])
def test_bars_change_neither_counts_nor_places(counter, plaza, tmp_path, across, down):
    pictures = [plaza.picture(6 + n / 10) for n in range(5)]
    clean = list(counter.stream(encode(tmp_path / "a.mp4", pictures)))
    video = encode(tmp_path / "b.mp4", [barred(each, across, down) for each in pictures])
    for ours, theirs in zip(counter.stream(video), clean, strict=True):
        assert ours.count == pytest.approx(theirs.count, rel=0.03)
        assert ours.density.sum() == pytest.approx(ours.count)
        assert ours.size == (640 + 2 * across, 480 + 2 * down)
        assert (ours.is_key, ours.flow is None) == (theirs.is_key, theirs.flow is None)
    misses = np.linalg.norm((ours.heads - (across, down))[:, None] - theirs.heads, axis=2)
    assert np.median(misses.min(axis=1)) < 2.5


def test_a_clock_in_a_bar_and_a_bar_on_one_side_change_nothing(counter, plaza):
    picture = plaza.picture(6)
    stamped = barred(picture, 0, 80)
    cv2.putText(stamped, "2026-03-01 12:00:59", (20, 50), 0, 0.9, (255, 255, 255), 2)
    shifted = np.pad(picture, [(0, 120), (160, 0), (0, 0)])
    clean = counter.count(picture)
    for changed, corner in ((stamped, (0, 80)), (shifted, (160, 0))):
        result = counter.count(changed)
        assert result.count == pytest.approx(clean.count, rel=0.01)
        assert result.heads.mean(axis=0) - corner == pytest.approx(clean.heads.mean(axis=0), abs=2)


def test_edges_that_fade_into_the_night_are_no_bars(plaza):
    x, y = np.meshgrid(np.linspace(-1, 1, 640), np.linspace(-1, 1, 480))
    night = plaza.picture(6) * np.clip(1 - 1.4 * np.hypot(x, y), 0, 1)[..., None]
    assert not night[:, :60].any()
    assert next(without_letterbox([Frame.of(night.astype(np.uint8))])).size == (640, 480)


def test_people_who_step_out_of_the_dark_are_counted(counter, plaza, tmp_path):
    lit = plaza.picture(6)
    dark = barred(lit[:, 200:-200], 200, 0)
    counts = [each.count for each in counter.stream(encode(tmp_path / "a.mp4", [dark, dark, lit]))]
    assert counts[1] < 0.7 * counts[2]
    assert counts[2] == pytest.approx(counter.count(lit).count, rel=0.05)


def test_bars_are_found_after_a_black_start(counter, tmp_path):
    picture = Plaza(3).picture(6)
    wide = barred(picture, 300, 0)
    *_, last = counter.stream(encode(tmp_path / "a.mp4", [0 * wide, wide]))
    assert last.count == pytest.approx(counter.count(picture).count, rel=0.05)
