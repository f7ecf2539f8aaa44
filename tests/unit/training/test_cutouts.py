"""Cutting people out, with GrabCut and by their outlines."""

from dataclasses import replace

import layouts
import numpy as np
import pytest
from footage import save, texture

from mopn.arrays import as_points, size_of
from mopn.datasets.clips import Clip
from mopn.training.data.cutouts import cut_out_people
from mopn.training.data.outlined import clothing_co_parsing, penn_fudan


def test_a_lone_person_is_cut_out_without_the_ground(tmp_path):
    picture = np.full((200, 200, 3), (40, 160, 40), np.uint8)
    picture[42:140, 90:110] = (200, 30, 30)
    still = Clip.still(save(tmp_path / "a.png", picture), [(100, 50)])
    (person,) = cut_out_people([still], height_at_top_px=100, growth=0)
    assert person.opacity.shape == pytest.approx((98, 20), abs=8)
    assert (person.picture[person.opacity > 250] == (200, 30, 30)).all()
    assert not list(
        cut_out_people([replace(still, heads={0: as_points([(100, 50), (104, 70)])})], 100, 0)
    )


def test_an_outlined_person_is_cut_out_with_the_head_at_the_top(tmp_path):
    layouts.outlined(tmp_path)
    (still,), (pedestrian,) = penn_fudan(tmp_path / "PennFudanPed")
    (model,) = clothing_co_parsing(tmp_path / "clothing-co-parsing")
    assert still.heads[0] == pytest.approx(np.array([[75, 17]]), abs=1)
    for person in (pedestrian, model):
        assert person.head[0] / size_of(person.picture) == pytest.approx((0.5, 0.07), abs=0.04)


@pytest.mark.parametrize(
    ("left", "top", "kept"), [(40, 20, 1), (0, 20, 0), (80, 20, 0), (40, 0, 0), (40, 60, 0)]
)
def test_someone_who_is_cut_by_any_edge_is_not_cut_out(tmp_path, left, top, kept):
    outline = np.zeros((120, 100), np.uint8)
    outline[top : top + 60, left : left + 20] = 1
    save(tmp_path / "PedMasks/a_mask.png", outline)
    save(tmp_path / "PNGImages/a.png", texture(0, (100, 120)))
    assert len(penn_fudan(tmp_path)[1]) == kept
