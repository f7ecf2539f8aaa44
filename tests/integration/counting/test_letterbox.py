"""Black bars in compressed video, where their edges ripple."""

import markers
import numpy as np
import pytest
from footage import barred, encode

from mopn.datasets.synthetic.plaza import Plaza


@pytest.mark.parametrize(("across", "down"), [(106, 0), (0, 80), (440, 0), (60, 44)])
def test_bars_change_neither_counts_nor_places(
    fake_counter, fake_engines, plaza, tmp_path, across, down
):
    pictures = [markers.stamped(plaza.picture(6 + n / 10), 16) for n in range(5)]
    clean = list(fake_counter.stream(encode(tmp_path / "a.mp4", pictures)))
    video = encode(tmp_path / "b.mp4", [barred(each, across, down) for each in pictures])
    for ours, theirs in zip(fake_counter.stream(video), clean, strict=True):
        assert (ours.count, ours.density.sum()) == pytest.approx((16, 16))
        assert ours.size == (640 + 2 * across, 480 + 2 * down)
        assert (ours.is_key, ours.flow is None) == (theirs.is_key, theirs.flow is None)
    assert set(fake_engines[0].extracted) == {(640, 480)}
    assert np.median(markers.misses(ours.heads - (across, down), theirs.heads)) < 2.5


def test_people_who_step_out_of_the_dark_are_counted(fake_counter, plaza, tmp_path):
    lit = markers.stamped(plaza.picture(6), 16)
    dark = barred(lit[:, 160:-160], 160, 0)
    results = fake_counter.stream(encode(tmp_path / "a.mp4", [dark, dark, lit]))
    assert [result.count for result in results] == pytest.approx([8, 8, 16])


def test_bars_are_found_after_a_black_start(fake_counter, fake_engines, tmp_path):
    wide = barred(markers.stamped(Plaza(3).picture(6), 16), 300, 0)
    *_, last = fake_counter.stream(encode(tmp_path / "a.mp4", [0 * wide, wide]))
    assert (last.count, fake_engines[0].extracted[-1]) == (16, (640, 480))
