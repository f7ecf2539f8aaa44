"""Training networks of other shapes than the presets'."""

from dataclasses import replace

import layouts
import pytest
from tiny_models import tiny_model, tiny_spec

import mopn
from mopn.datasets import public
from mopn.model.file import ModelFile
from mopn.model.presets import FAST
from mopn.nn.builders import build_network
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.training_data import TrainingData
from mopn.training.hardware import start_accelerator
from mopn.training.initial_weights import InitialWeights
from mopn.training.recipes import RECIPES, Crops
from mopn.training.trainer import Trainer

TWO_OUTPUTS = ("spread", "density")
# By their number of warp levels.
SHAPES = {0: ((),), 1: ((4,),), 2: ((8, 4), TWO_OUTPUTS)}


@pytest.fixture
def mall(tmp_path):
    layouts.mall(tmp_path, frames=10)
    return TrainingData.of(public.mall(tmp_path))


@pytest.mark.parametrize("levels", SHAPES)
def test_any_number_of_warp_levels_trains(levels, mall, tmp_path):
    spec = tiny_spec(*SHAPES[levels])
    stages = [replace(each, steps=1, crops=Crops(64, 1, 2)) for each in RECIPES["fast"].stages]
    recipe = replace(RECIPES["fast"], spec=spec, stages=tuple(stages))
    network, state = build_network(spec.architecture), Checkpoint({})
    config = TrainConfig(recipe, mall, sigma=4)
    Trainer(network, config, start_accelerator(), state, tmp_path / "c", lambda *_: None).run()
    assert state.steps == {"baseline": 1, "settling": 1, "motion": min(levels, 1)}


def test_training_starts_from_a_model_by_its_architecture_and_not_its_name(mall, tmp_path):
    config = TrainConfig(RECIPES["fast"], mall, sigma=4)
    default, tiny = ModelFile.read(), tiny_model(())
    assert default.spec.architecture == FAST.architecture
    replace(default, card=tiny.card).write(renamed := tmp_path / "renamed.mopn")
    replace(tiny, card=default.card).write(other := tmp_path / "other.mopn")
    assert InitialWeights.choose(str(renamed), config).file == renamed
    with pytest.raises(mopn.MopnError, match="another architecture"):
        InitialWeights.choose(str(other), config)
