"""The `paper` recipe does what the paper says."""

import copy
from dataclasses import replace

import layouts
import pytest
import torch

from mopn.datasets import public
from mopn.nn.builders import build_network
from mopn.training import losses
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.hardware import start_accelerator
from mopn.training.objective import Objective
from mopn.training.recipes import RECIPES
from mopn.training.trainer import Trainer
from mopn.video.sizing import Sizing

PAPER = RECIPES["paper"]


def tiny_config(dataset, **options):
    small = replace(dataset, sizing=Sizing(min_pixels=1, max_pixels=64 * 48))
    return TrainConfig(PAPER, TrainingData.of(small), sigma=2, **options)


@pytest.fixture
def mall(tmp_path):
    layouts.mall(tmp_path, frames=15)
    return public.mall(tmp_path)


@pytest.fixture
def network():
    torch.manual_seed(0)
    return build_network(PAPER.spec.architecture)


def same(one, other):
    return all(
        torch.equal(*pair) for pair in zip(one.parameters(), other.parameters(), strict=True)
    )


def test_the_loss_is_half_the_mean_squared_frobenius_norm():
    predicted = torch.tensor([[[[1.0, 2.0]]], [[[0.0, 3.0]]]])
    assert losses.frobenius(predicted, torch.zeros(2, 1, 1, 2)) == (1 + 4 + 9) / (2 * 2)


def test_each_stage_is_2000_epochs_of_plain_adam_at_a_fixed_rate(mall, network):
    for number, stage in enumerate(PAPER.stages):
        (group,) = Objective(network, PAPER, stage).optimizer().param_groups
        assert (group["weight_decay"], group["rate_factor"], PAPER.max_gradient_norm) == (
            0,
            1,
            None,
        )
        assert {stage.learning_rate_at(progress) for progress in (0, 0.5, 1)} == {1e-5}
        assert tiny_config(mall).steps(number, steps_per_epoch=400) == 2000 * 400


def test_the_baseline_trains_first_and_is_frozen_while_its_copy_learns_motion(
    mall, network, tmp_path
):
    snapshots = {"start": copy.deepcopy(network)}

    def report(stage, progress, validation):
        if stage == "motion" and not validation and "first motion step" not in snapshots:
            snapshots["first motion step"] = copy.deepcopy(network)

    Trainer(
        network,
        tiny_config(mall, epochs=1),
        start_accelerator(),
        Checkpoint({}),
        tmp_path / "c",
        report,
    ).run()
    start, between = snapshots.values()
    assert not same(start.extractor, between.extractor)
    assert not same(start.baseline, between.baseline)
    for shared, original in zip(
        between.motion.decoder.parameters(), between.baseline.parameters(), strict=True
    ):
        assert (shared - original).abs().max() < 1.1e-5  # one step of Adam from the baseline
    assert same(between.extractor, network.extractor)
    assert same(between.baseline, network.baseline)
    assert not same(between.motion, network.motion)


def test_maps_come_from_the_baseline_once_and_are_then_carried_forward(mall, network):
    objective, batches = (
        Objective(network, PAPER, PAPER.stages[1]),
        tiny_config(mall).batches(1, FrameStore()),
    )
    made, given = [], []
    for part in (network.baseline, network.motion):
        part.register_forward_hook(lambda part, _, output: made.append((part, output.state)))
    network.motion.register_forward_pre_hook(lambda _, inputs: given.append(inputs[1]))
    objective(batches.batch(0))
    objective(batches.batch(1))
    assert [part for part, _ in made] == [network.baseline, *[network.motion] * 4]
    torch.testing.assert_close(given, [maps for _, maps in made[:-1]], atol=0, rtol=0)


def test_stills_train_the_baseline_alone(network, tmp_path):
    layouts.shanghaitech(tmp_path, "part_A")
    config = tiny_config(public.shanghaitech_a(tmp_path), epochs=1)
    checkpoint = Checkpoint({})
    Trainer(network, config, start_accelerator(), checkpoint, tmp_path / "c", lambda *_: None).run()
    assert checkpoint.steps == {"baseline": 1, "motion": 0}
    assert same(network.baseline, network.motion.decoder)
