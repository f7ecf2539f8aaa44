"""Networks of other shapes than the presets', from the spec through both engines."""

import zipfile
from dataclasses import replace

import layouts
import numpy as np
import pytest
import torch
from footage import texture
from tiny_models import tiny_model, tiny_spec

import mopn
from mopn.counting.pipeline import count_frames
from mopn.datasets import public
from mopn.engines.openvino import OpenVinoEngine, ov
from mopn.engines.options import EngineOptions
from mopn.engines.torch import TorchEngine
from mopn.model.file import ModelFile
from mopn.model.presets import FAST
from mopn.nn.builders import build_network, restore
from mopn.training.checkpoint import Checkpoint
from mopn.training.config import TrainConfig
from mopn.training.data.training_data import TrainingData
from mopn.training.hardware import start_accelerator
from mopn.training.initial_weights import InitialWeights
from mopn.training.recipes import RECIPES, Crops
from mopn.training.trainer import Trainer
from mopn.video.frame import Frame

TWO_OUTPUTS = ("spread", "density")
# By their number of warp levels.
SHAPES = {0: ((),), 1: ((4,),), 2: ((8, 4), TWO_OUTPUTS)}


def torch_engine(model):
    return TorchEngine(restore(model), model.spec)


def results_of(frames, engine, **options):
    return [result for _, result in count_frames(frames, engine, **options)]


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
    plan = TrainConfig(recipe, mall, sigma=4)
    Trainer(network, plan, start_accelerator(), state, tmp_path / "c", lambda *_: None).run()
    assert state.steps == {"baseline": 1, "settling": 1, "motion": min(levels, 1)}


def test_training_starts_from_a_model_by_its_architecture_and_not_its_name(mall, tmp_path):
    plan = TrainConfig(RECIPES["fast"], mall, sigma=4)
    default, tiny = ModelFile.read(), tiny_model(())
    assert default.spec.architecture == FAST.architecture
    replace(default, card=tiny.card).write(renamed := tmp_path / "renamed.mopn")
    replace(tiny, card=default.card).write(other := tmp_path / "other.mopn")
    assert InitialWeights.choose(str(renamed), plan).file == renamed
    with pytest.raises(mopn.MopnError, match="another architecture"):
        InitialWeights.choose(str(other), plan)


@pytest.fixture
def compiled(monkeypatch):
    """Each model that OpenVINO compiles, and the settings that it was asked for."""
    seen, compile_model = [], ov.Core.compile_model

    def recording(core, graph, device, settings):
        seen.append((compile_model(core, graph, device, settings), settings))
        return seen[-1][0]

    monkeypatch.setattr(ov.Core, "compile_model", recording)
    return seen


@pytest.mark.parametrize(
    ("stated", "chosen", "used"),
    [("f32", None, "f32"), ("bf16", None, "bf16"), ("f32", "bf16", "bf16"), ("bf16", "f32", "f32")],
)
def test_the_precision_is_the_users_or_else_the_models(compiled, frames, stated, chosen, used):
    model = tiny_model((4,))
    model = replace(model, spec=model.spec.model_copy(update={"precision": stated}))
    results_of(frames, EngineOptions(precision=chosen).engine(model))
    assert [settings["INFERENCE_PRECISION_HINT"] for _, settings in compiled] == [used] * 3


def test_one_thread_means_one_thread(compiled, frames):
    results_of(frames, EngineOptions(threads=1).engine(tiny_model((4,))))
    for name in ("INFERENCE_NUM_THREADS", "NUM_STREAMS"):
        assert [int(str(graph.get_property(name))) for graph, _ in compiled] == [1] * 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"precision": "f16"}, "f32 or bf16, not 'f16'"),
        ({"threads": 0}, "from 1 to 4096, not 0"),
        ({"threads": 1.5}, "whole number"),
        ({"threads": 10**12}, "from 1 to 4096"),
    ],
)
def test_a_bad_precision_or_number_of_threads_is_refused(options, cause):
    with pytest.raises(mopn.MopnError, match=cause):
        EngineOptions(**options)


def test_a_graph_is_read_only_when_it_is_first_needed(frames, monkeypatch):
    model, read, read_model = tiny_model((4,)), [], ov.Core.read_model
    monkeypatch.setattr(
        ov.Core, "read_model", lambda *given: read.append(given) or read_model(*given)
    )
    engine = OpenVinoEngine(model)
    assert read == []
    results_of(frames[:1], engine.for_lone_pictures())
    assert [graph for _, graph in read] == [model.graphs.extractor, model.graphs.baseline]
    results_of(frames, engine)
    assert [graph for _, graph in read] == list(model.graphs)
    assert len({id(core) for core, _ in read}) == 1
