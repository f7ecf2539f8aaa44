"""The frames and labels that reach a batch."""

import layouts
import pytest

from mopn.datasets import public
from mopn.datasets.clips import inside
from mopn.datasets.own_footage import own_footage
from mopn.training.config import TrainConfig
from mopn.training.data.general import general_training_data
from mopn.training.data.public_sets import PublicSets
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.recipes import RECIPES


def test_the_general_mix_takes_only_what_the_default_model_may_learn_from(tmp_path):
    layouts.general(tmp_path)
    training_data = general_training_data(tmp_path)
    files = [clip.files[0] for clip in (*training_data.train, *training_data.validation)]
    sets = PublicSets(tmp_path)
    files += [clip.files[0] for clip in sets.shanghaitech_a.train]
    files += [each.file for each in sets.empty]
    used = {file.relative_to(tmp_path).as_posix() for file in files}
    assert not [name for name in used if "test" in name]
    assert {name for name in used if name.startswith(("voc", "ucsd"))} == {
        "voc2012/JPEGImages/2.jpg",
        "voc2012/JPEGImages/3.jpg",
        "voc2012/JPEGImages/a.jpg",
        "ucsd/clips/004.avi",
    }
    assert "ShanghaiTech/part_A/train_data/images/IMG_122.jpg" in used
    assert "ShanghaiTech/part_A/train_data/images/IMG_121.jpg" not in used
    assert not set(training_data.train) & set(training_data.validation)
    batches = TrainConfig(RECIPES["fast"], training_data, sigma=4).batches(2, FrameStore())
    assert all(batches.batch(step).labelled.all() for step in range(20))


def test_only_labelled_frames_of_a_video_are_scored(tmp_path):
    layouts.own_video(tmp_path / "a.mp4", [9, 11])
    config = TrainConfig(RECIPES["fast"], TrainingData.of(own_footage(tmp_path)), sigma=4)
    batch = config.batches(2, FrameStore()).batch(0)
    assert batch.labelled[-1].all()
    assert not batch.labelled[:-1].any()
    assert batch.motion[0].shape[:3] == (len(batch.pictures) - 1, batch.pictures.shape[1], 3)


def test_the_papers_batches_are_consecutive_masked_frames_in_order(tmp_path):
    heads = layouts.mall(tmp_path, frames=15)
    config = TrainConfig(RECIPES["paper"], TrainingData.of(public.mall(tmp_path)), sigma=4)
    counts = [len(inside(each, layouts.right_half())) for each in heads]
    single, motion = (config.batches(stage, FrameStore()) for stage in (0, 1))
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
