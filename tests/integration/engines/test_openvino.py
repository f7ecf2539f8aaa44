from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from paths import FROZEN_MODEL
from pipeline import results_of
from tiny_models import tiny_model

import mopn
from mopn import MopnError
from mopn.engines.openvino import OpenVinoEngine, ov
from mopn.engines.options import EngineOptions
from mopn.video.frame import Frame


def test_threads_that_start_together_compile_each_part_once(plaza, monkeypatch):
    compiled, compile_model = [], ov.Core.compile_model
    monkeypatch.setattr(
        ov.Core, "compile_model", lambda *given: compiled.append(1) or compile_model(*given)
    )
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(mopn.Counter(FROZEN_MODEL).count, [plaza.picture(6)] * 4))
    assert (len(compiled), len({result.count for result in results})) == (2, 1)


@pytest.fixture(scope="module")
def frames(plaza):
    return [Frame.of(plaza.picture(5 + index / 10), index) for index in range(3)]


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


@pytest.mark.parametrize("graph", ["extractor", "baseline", "motion"])
def test_a_damaged_graph_is_refused_before_anything_is_counted(graph):
    model = tiny_model((4,))
    with pytest.raises(MopnError, match="does not accept its graph"):
        OpenVinoEngine(replace(model, graphs=model.graphs._replace(**{graph: b"junk"})))
