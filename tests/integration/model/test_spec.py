"""Networks of other shapes than the presets', from the spec through both engines."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from footage import texture
from pipeline import results_of
from tiny_models import tiny_model, tiny_spec

import mopn
from mopn.engines.openvino import OpenVinoEngine
from mopn.engines.torch import TorchEngine
from mopn.model.file import ModelFile
from mopn.nn.builders import build_network, restore
from mopn.video.frame import Frame

TWO_OUTPUTS = ("spread", "density")
# By their number of warp levels.
SHAPES = {0: ((),), 1: ((4,),), 2: ((8, 4), TWO_OUTPUTS)}


def torch_engine(model):
    return TorchEngine(restore(model), model.spec)


@pytest.fixture(scope="module")
def frames(plaza):
    return [Frame.of(plaza.picture(5 + index / 10), index) for index in range(3)]


@pytest.mark.parametrize("levels", SHAPES)
def test_any_number_of_warp_levels_counts_alike_on_both_engines(levels, frames, tmp_path):
    tiny_model(*SHAPES[levels]).write(path := tmp_path / "a.mopn")
    with zipfile.ZipFile(path) as archive:
        assert ("motion.onnx" in archive.namelist()) == (levels > 0)
    model = ModelFile.read(path)
    engine = OpenVinoEngine(model)
    results = results_of(frames, engine)
    for ours, theirs in zip(results, results_of(frames, torch_engine(model)), strict=True):
        assert (ours.working_size, ours.density.shape) == ((192, 144), (72, 96))
        np.testing.assert_allclose(ours.density, theirs.density, atol=1e-3 * theirs.density.max())
    assert [each.flow is None for each in results] == [True, False, False]
    alone = results_of(frames, engine, flow=None)
    assert np.array_equal(results[-1].density, alone[-1].density) == (levels == 0)


def test_a_model_without_warp_levels_counts_a_video_with_key_frames(cli, clip, tmp_path):
    tiny_model(()).write(path := tmp_path / "a.mopn")
    results = list(mopn.Counter(path).stream(clip))
    assert {each.is_key for each in results} == {True, False}
    rows = cli("count", clip, "--model", path).rows
    assert [row["count"] for row in rows] == [f"{each.count:.3f}" for each in results]
    assert "Preset: tiny" in cli("info", path).out


@pytest.mark.parametrize("make_engine", [OpenVinoEngine, torch_engine])
def test_a_second_output_is_delivered_and_is_not_fed_back(make_engine, frames, monkeypatch):
    model = tiny_model(*SHAPES[2])
    engine = make_engine(model)
    decode, given, predictions = engine.decode, [], []

    def recording(features, state=None, motion=None):
        given.append(state)
        predictions.append(decode(features, state, motion))
        return predictions[-1]

    monkeypatch.setattr(engine, "decode", recording)
    results = results_of(frames, engine)
    assert given[0] is None
    for state, before in zip(given[1:], predictions[:-1], strict=True):
        assert state is before.state
        assert [tuple(each.shape) for each in state] == [(1, 12, 18, 24), (1, 8, 36, 48)]
    for result, prediction in zip(results, predictions, strict=True):
        assert tuple(prediction.outputs) == TWO_OUTPUTS
        assert np.array_equal(result.density, prediction.outputs["density"])
        assert not np.allclose(result.density, prediction.outputs["spread"], rtol=0.01)
    network = restore(model).eval().requires_grad_(False)
    picture = torch.from_numpy(frames[0].picture((192, 144)))
    expected = network.baseline(network.extractor(picture[None])).outputs["spread"][0, 0]
    np.testing.assert_allclose(predictions[0].outputs["spread"], expected, rtol=1e-2)


def test_scaling_the_density_leaves_the_other_outputs():
    network = build_network(tiny_spec((), TWO_OUTPUTS).architecture).eval().requires_grad_(False)
    features = network.extractor(torch.from_numpy(texture(0, (48, 48)))[None])
    before = network.decode(features)
    network.scale_density(2, motion=True)
    after = network.decode(features)
    assert after.density.sum().item() == pytest.approx(2 * before.density.sum().item(), rel=0.01)
    assert torch.equal(after.outputs["spread"], before.outputs["spread"])


def with_architecture(model, **changes):
    architecture = model.spec.architecture.model_copy(update=changes)
    return replace(model, spec=model.spec.model_copy(update={"architecture": architecture}))


def test_a_spec_that_does_not_fit_its_graphs_or_weights_gets_a_message(frames):
    model = with_architecture(tiny_model(()), outputs=TWO_OUTPUTS)
    with pytest.raises(mopn.MopnError, match="other outputs than its spec names"):
        results_of(frames, OpenVinoEngine(model))
    with pytest.raises(mopn.MopnError, match="weights do not fit"):
        restore(model)
