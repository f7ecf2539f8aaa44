import numpy as np
import pytest
import torch
from paths import FROZEN_MODEL
from torch import nn

from mopn.counting.pipeline import count_frames
from mopn.engines.openvino import OpenVinoEngine
from mopn.engines.torch import TorchEngine
from mopn.model.file import ModelFile
from mopn.model.presets import FAST, PAPER
from mopn.nn.builders import build_network, restore
from mopn.training.export import export, export_graphs
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing


def assert_same_over_a_sequence(plaza, network, model):
    frames = [Frame.of(plaza.picture(5 + index / 5), index) for index in range(5)]
    exported = count_frames(frames, OpenVinoEngine(model))
    original = count_frames(frames, TorchEngine(network, model.spec))
    for (_, ours), (_, theirs) in zip(exported, original, strict=True):
        assert (ours.flow is None) == (ours.frame == 0)
        np.testing.assert_allclose(ours.density, theirs.density, atol=1e-3 * theirs.density.max())
        assert ours.count == pytest.approx(theirs.count, rel=1e-3)
    return ours


def test_the_default_model_matches_its_torch_network(plaza):
    model = ModelFile.read()
    assert_same_over_a_sequence(plaza, restore(model), model)


@pytest.mark.parametrize("preset", [FAST, PAPER], ids=["fast", "paper"])
def test_a_fresh_export_matches_torch_warping_included(plaza, tmp_path, preset):
    frozen = ModelFile.read(FROZEN_MODEL)
    torch.manual_seed(0)
    network = restore(frozen) if preset is FAST else build_network(preset.architecture)
    for weight in network.motion.fusions.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    if preset is PAPER:  # untrained, it would give every cell nearly the same density
        network.motion.decoder.head.weight.data *= 100
    spec = preset.with_sizing(Sizing(min_pixels=1, max_pixels=224 * 160))
    graphs = export_graphs(spec.architecture)
    export(network, graphs, spec, frozen.card).write(tmp_path / "a.mopn")
    model = ModelFile.read(tmp_path / "a.mopn")
    last = assert_same_over_a_sequence(plaza, network, model)
    assert not any(b".py" in graph for graph in model.graphs)
    # The match means something only if the warp shows in the result.
    frames = [Frame.of(plaza.picture(5 + index / 5), index) for index in range(5)]
    unwarped = count_frames(
        frames, OpenVinoEngine(model), lambda _: lambda now, _: np.zeros((*now.shape, 2), "f4")
    )
    assert np.abs(list(unwarped)[-1][1].density - last.density).max() > 3e-3 * last.density.max()


def test_the_paper_preset_has_the_papers_layers():
    network = build_network(PAPER.architecture)
    layers = [
        each
        for each in network.baseline.modules()
        if isinstance(each, nn.Conv2d | nn.ConvTranspose2d)
    ]
    names = [f"{'T' * isinstance(each, nn.ConvTranspose2d)}{each.out_channels}" for each in layers]
    assert " ".join(names) == "512 512 512 T256 256 256 T128 128 128 T64 32 32 1"
    assert not any(isinstance(each, nn.ReLU | nn.BatchNorm2d) for each in network.modules())
    weights = [*network.extractor.parameters(), *network.baseline.parameters()]
    assert sum(weight.numel() for weight in weights) == pytest.approx(17.8e6, rel=0.005)
    prediction = network.baseline(network.extractor(torch.zeros(1, 32, 48, 3, dtype=torch.uint8)))
    shapes = [each.shape[2:] for each in (*prediction.state, prediction.density)]
    assert shapes == [(4, 6), (8, 12), (16, 24), (32, 48)]


def test_the_papers_motion_decoder_starts_as_the_baseline():
    torch.manual_seed(0)
    network = build_network(PAPER.architecture)
    network.baseline.head.weight.data *= 50
    network.start_motion_decoder()
    features = [torch.rand(1, 512, 4, 4)]
    alone = network.baseline(features)
    motion = [torch.rand(1, 3, *each.shape[2:]) for each in alone.state]
    again = network.motion(features, [torch.rand_like(each) for each in alone.state], motion)
    torch.testing.assert_close(vars(again), vars(alone), atol=1e-4, rtol=1e-3)
