"""Each source of batches can be sent to a loader's worker that is started afresh.

Windows and macOS start workers so, and Linux does from Python 3.14 on.
"""

import pickle
from dataclasses import replace

import layouts
import pytest
import torch
from torchvision.models.optical_flow import raft_small

from mopn.datasets import public
from mopn.training.config import TrainConfig
from mopn.training.data.general import general_training_data
from mopn.training.data.pools import Spliced
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.raft import RaftFlow
from mopn.training.recipes import ADAPTING, RECIPES
from mopn.video.sizing import Sizing


@pytest.fixture(scope="module")
def mall(tmp_path_factory):
    layouts.mall(folder := tmp_path_factory.mktemp("mall"), frames=15)
    small = Sizing(min_pixels=1, max_pixels=128 * 96)
    return TrainingData.of(replace(public.mall(folder), sizing=small))


def assert_a_copy_makes_the_same_batch(config, stage):
    source = config.batches(stage, FrameStore())
    expected = source.batch(0)  # which fills the store
    copied = pickle.loads(pickle.dumps(source.batch))(0)
    torch.testing.assert_close(copied[:4], expected[:4], atol=0, rtol=0)


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=list(RECIPES))
def test_every_stage_of_a_recipe(mall, recipe):
    for stage in range(len(recipe.stages)):
        assert_a_copy_makes_the_same_batch(TrainConfig(recipe, mall, sigma=4), stage)


def test_adapting(mall):
    spliced = replace(mall, pools=[(1, Spliced(mall.pools[0][1]))])
    assert_a_copy_makes_the_same_batch(TrainConfig(ADAPTING, spliced, sigma=4), 0)


def test_the_general_mix(tmp_path):
    layouts.general(tmp_path)
    config = TrainConfig(RECIPES["fast"].general_variant, general_training_data(tmp_path), sigma=4)
    assert_a_copy_makes_the_same_batch(config, 0)


def test_learned_flow(tmp_path):
    torch.save(raft_small().state_dict(), tmp_path / "raft.pth")
    flow = RaftFlow("small", tmp_path / "raft.pth")
    picture = torch.arange(256, dtype=torch.uint8).reshape(16, 16).numpy()
    copied = pickle.loads(pickle.dumps(flow))
    assert (copied(0)(picture, picture.T.copy()) == flow(0)(picture, picture.T.copy())).all()
