import numpy as np
import pytest
from footage import encode

from mopn.rendered.plaza import Plaza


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
