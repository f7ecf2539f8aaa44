from dataclasses import replace

import cv2
import layouts
import numpy as np
import pytest
from footage import save, texture
from hypothesis import given
from hypothesis import strategies as st

from mopn.arrays import as_points, size_of
from mopn.datasets import public
from mopn.datasets.clips import Clip, inside
from mopn.datasets.own_footage import own_footage
from mopn.datasets.synthetic.plaza import DEMO_SEED
from mopn.training.config import TrainConfig
from mopn.training.data import pools
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.cutouts import Cutout, cut_out_people
from mopn.training.data.general import general_training_data
from mopn.training.data.outlined import clothing_co_parsing, penn_fudan
from mopn.training.data.shots import View, animate, cut, mirrored
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.recipes import RECIPES

rngs = st.integers(0, 2**32).map(np.random.default_rng)


def dotted(side):
    """White dots on black, each labelled."""
    heads = as_points(np.mgrid[20:side:40, 20:side:40].reshape(2, -1).T) + 0.5
    picture = np.zeros((side, side, 3), np.uint8)
    for x, y in heads.astype(int).tolist():
        cv2.circle(picture, (x, y), 4, (255, 255, 255), -1)
    return View(picture, heads)


def brightness_at_heads(shot):
    return np.concatenate([view.picture[*view.heads.astype(int).T[::-1], 0] for view in shot])


@given(rngs, st.floats(0.4, 2.5))
def test_heads_stay_on_their_people_when_cut_scaled_and_mirrored(rng, scale):
    shot = cut([dotted(200)], rng, 128, np.array([scale, 1.2 * scale]))
    assert shot[0].picture.shape == (128, 128, 3)
    assert brightness_at_heads([shot[0], mirrored(shot[0])]).min() > 200


@given(rngs)
def test_a_moved_still_carries_its_heads_along(rng):
    shot = animate(dotted(256), rng, length=5)
    assert not np.array_equal(shot[0].picture, shot[-1].picture)
    assert (brightness_at_heads(shot) > 200).mean() > 0.9  # a mirrored patch may halve a dot


def test_pasted_people_are_labelled_where_they_land():
    class Black:
        def draw(self, rng, store, side, length):
            return [View(np.zeros((side, side, 3), np.uint8), as_points([])) for _ in range(length)]

    person = Cutout(
        np.full((60, 20, 3), 255, np.uint8), np.full((60, 20), 255, np.uint8), as_points([10, 6])
    )
    pasted, rng = CopyPaste(Black(), [person], chance=1, most=30), np.random.default_rng(0)
    views = [view for _ in range(40) for view in pasted.draw(rng, None, 128, 3)]
    assert len(brightness := brightness_at_heads(views)) > len(views)
    assert brightness.min() > 30


def test_a_lone_person_is_cut_out_without_the_ground(tmp_path):
    picture = np.full((200, 200, 3), (40, 160, 40), np.uint8)
    picture[42:140, 90:110] = (200, 30, 30)
    still = Clip.still(layouts.save(tmp_path / "a.png", picture), [(100, 50)])
    (person,) = cut_out_people([still], stature_at_top=100, growth=0)
    assert person.opacity.shape == pytest.approx((98, 20), abs=8)
    assert (person.picture[person.opacity > 250] == (200, 30, 30)).all()
    assert not list(
        cut_out_people([replace(still, heads={0: as_points([(100, 50), (104, 70)])})], 100, 0)
    )


def test_an_outlined_person_is_cut_out_with_the_head_at_the_top(tmp_path):
    layouts.general(tmp_path)
    (still,), (walker,) = penn_fudan(tmp_path / "PennFudanPed")
    (model,) = clothing_co_parsing(tmp_path / "clothing-co-parsing")
    assert still.heads[0] == pytest.approx(np.array([[75, 17]]), abs=1)
    for person in (walker, model):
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


def test_training_never_renders_the_demos_scene(monkeypatch):
    class Lowest:
        def integers(self, low, high):
            return low

        def uniform(self, low, high):
            return low

    seeds, real = [], pools.Plaza
    monkeypatch.setattr(pools, "Plaza", lambda seed, *rest: seeds.append(seed) or real(seed, *rest))
    pools.RenderedScenes().draw(Lowest(), None, 64, 1)
    assert seeds[0] > DEMO_SEED


def test_the_general_mix_takes_only_what_the_default_model_may_learn_from(tmp_path):
    layouts.general(tmp_path)
    material = general_training_data(tmp_path)
    used = {
        clip.files[0].relative_to(tmp_path).as_posix()
        for clip in (*material.train, *material.validation)
    }
    assert not [name for name in used if "test" in name]
    assert {name for name in used if name.startswith(("voc", "ucsd"))} == {
        "voc/JPEGImages/2.jpg",
        "voc/JPEGImages/3.jpg",
        "ucsd/clips/004.avi",
    }
    assert "ShanghaiTech/part_A/train_data/images/IMG_122.jpg" in used
    assert "ShanghaiTech/part_A/train_data/images/IMG_121.jpg" not in used
    assert not set(material.train) & set(material.validation)
    batches = TrainConfig(RECIPES["fast"], material, sigma=4).batches(2, FrameStore())
    assert all(batches.batch(step).labelled.all() for step in range(20))


def test_only_labelled_frames_of_a_video_are_scored(tmp_path):
    layouts.own_video(tmp_path / "a.mp4", [9, 11])
    plan = TrainConfig(RECIPES["fast"], TrainingData.of(own_footage(tmp_path)), sigma=4)
    batch = plan.batches(2, FrameStore()).batch(0)
    assert batch.labelled[-1].all()
    assert not batch.labelled[:-1].any()
    assert batch.motion[0].shape[:3] == (len(batch.pictures) - 1, batch.pictures.shape[1], 3)


def test_the_papers_batches_are_consecutive_masked_frames_in_order(tmp_path):
    heads = layouts.mall(tmp_path, frames=15)
    plan = TrainConfig(RECIPES["paper"], TrainingData.of(public.mall(tmp_path)), sigma=4)
    counts = [len(inside(each, layouts.right_half())) for each in heads]
    single, motion = (plan.batches(stage, FrameStore()) for stage in (0, 1))
    assert (single.per_epoch, motion.per_epoch) == (3, 2)
    batch = single.batch(1)
    assert batch.targets.sum(dim=(1, 2, 3, 4)).tolist() == pytest.approx(counts[2:4], abs=1e-3)
    assert batch.pictures.shape == (2, 1, 480, 640, 3)
    assert not batch.pictures[:, :, :, :315].any()
    assert batch.pictures[:, :, :, 325:].float().mean() > 50
    first, second, again = (motion.batch(step) for step in range(3))
    assert (first.continues, second.continues, again.continues) == (False, True, False)
    assert (first.pictures[-1] == second.pictures[0]).all()
    assert [level.shape[-2:] for level in first.motion] == [(60, 80), (120, 160), (240, 320)]
