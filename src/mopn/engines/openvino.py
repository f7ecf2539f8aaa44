"""Running a model file on the CPU, with OpenVINO."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cache, lru_cache
from threading import Lock
from typing import Any

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # without it, importing OpenVINO sends usage data

import openvino as ov
from openvino import opset13

from mopn.arrays import Array, FeatureMap, Picture
from mopn.engines.base import EnginePrediction
from mopn.engines.options import Precision
from mopn.errors import MopnError
from mopn.flow.pyramid import MotionInput
from mopn.model.file import ModelFile
from mopn.model.prediction import Prediction

STREAMS = 2  # frames that run at once: two on half the cores each beat one on all of them
COMPILED_VARIANTS_KEPT = 32  # of each graph; the motion decoder has one for each working size

Shapes = tuple[tuple[int, ...], ...]


@cache
def _core() -> ov.Core:
    return ov.Core()


class _CompiledGraph:
    """A graph that is ready to run. Threads may share it."""

    def __init__(self, compiled: ov.CompiledModel):
        self._compiled = compiled
        self._idle_requests: list[ov.InferRequest] = []

    def start(self, inputs: Sequence[Array]) -> Callable[[], list[Array]]:
        """Runs in the background. Call what it returns, once, for the outputs."""
        try:
            request = self._idle_requests.pop()
        except IndexError:
            request = self._compiled.create_infer_request()
        request.start_async(list(inputs), share_inputs=True)

        def finish() -> list[Array]:
            request.wait()
            outputs = [tensor.data.copy() for tensor in request.output_tensors]
            self._idle_requests.append(request)
            return outputs

        return finish


@contextmanager
def _accepted() -> Iterator[None]:
    """Turns OpenVINO's complaint about a graph into a message for the user."""
    try:
        yield
    except RuntimeError as error:
        raise MopnError("cannot run the model: OpenVINO does not accept its graph") from error


def _read(onnx: bytes, weights: dict[str, Array]) -> ov.Model:
    """Reads a graph, and turns each input that is named after a weight into that constant."""
    graph = _core().read_model(onnx)
    for parameter in graph.get_parameters():
        name = parameter.get_friendly_name()
        if name in weights:
            parameter.output(0).replace(opset13.constant(weights[name]).output(0))
            graph.remove_parameter(parameter)
    return graph


class _Graph:
    """One part of the network, read at once so that a damaged one is refused, and compiled late."""

    def __init__(self, onnx: bytes, weights: dict[str, Array], settings: dict[str, Any]):
        with _accepted():
            any_size = _read(onnx, weights)

        # A closure and not a method, so that no cycle keeps a discarded engine's memory.
        @lru_cache(COMPILED_VARIANTS_KEPT)
        def compile_once(streams: int, shapes: Shapes) -> _CompiledGraph:
            graph = any_size
            if shapes:
                graph = graph.clone()
                graph.reshape({number: list(shape) for number, shape in enumerate(shapes)})
            config = settings | {"NUM_STREAMS": streams}
            return _CompiledGraph(_core().compile_model(graph, "CPU", config))

        self._compile_once = compile_once
        self._lock = Lock()  # or cameras that start together would each compile their own

    def compiled(self, streams: int, shapes: Shapes = ()) -> _CompiledGraph:
        """Compiles the graph for inputs of these shapes, or without them for any size."""
        with self._lock, _accepted():
            return self._compile_once(streams, shapes)


class OpenVinoEngine:
    """The `Engine` for CPUs. Left out, `threads` is one a core and `precision` is the model's."""

    def __init__(
        self, model: ModelFile, *, threads: int | None = None, precision: Precision | None = None
    ):
        self.spec = model.spec
        settings: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads or 0,
            "ENABLE_CPU_PINNING": False,  # pinned threads stall when video decoding takes a core
        }
        if (hint := precision or model.spec.precision) != "fastest":  # which is OpenVINO's default
            settings["INFERENCE_PRECISION_HINT"] = hint
        graphs = model.graphs
        self._extractor = _Graph(graphs.extractor, model.weights, settings)
        self._baseline = _Graph(graphs.baseline, model.weights, settings)
        self._motion = (
            None if graphs.motion is None else _Graph(graphs.motion, model.weights, settings)
        )
        self._streams = STREAMS

    def for_lone_pictures(self) -> "OpenVinoEngine":
        engine = copy(self)
        engine._streams = 1
        return engine

    def extract(self, picture: Picture) -> Callable[[], list[FeatureMap]]:
        return self._extractor.compiled(self._streams).start([picture[None]])

    def feature_maps(self, features: list[FeatureMap]) -> list[FeatureMap]:
        return features

    def decode(
        self,
        features: list[FeatureMap],
        state: list[FeatureMap] | None = None,
        motion: list[MotionInput] | None = None,
    ) -> EnginePrediction:
        if state and motion and self._motion:
            inputs = [*features, *state, *(level[None] for level in motion)]
            # A sequence keeps one size for long, and fixed shapes save this graph a fifth.
            decoder = self._motion.compiled(self._streams, tuple(each.shape for each in inputs))
        else:
            inputs = features
            decoder = self._baseline.compiled(self._streams)
        graph_outputs = decoder.start(inputs)()
        names = self.spec.architecture.outputs
        if len(graph_outputs) != len(names) + len(self.spec.architecture.warp_strides):
            raise MopnError("cannot run the model: its graph has other outputs than its spec names")
        outputs = {name: graph_outputs[number][0, 0] for number, name in enumerate(names)}
        return Prediction(outputs, state=graph_outputs[len(names) :])
