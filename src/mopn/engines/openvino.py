"""Running a model file with OpenVINO."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import lru_cache, partial
from threading import Lock

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # without it, importing OpenVINO sends usage data

import openvino as ov
from openvino import opset13

from mopn.arrays import Map, Picture
from mopn.errors import MopnError
from mopn.model.file import ModelFile

SETTINGS = {
    "INFERENCE_PRECISION_HINT": "f32",  # bf16's eight bits cannot place a sub-cell warp
    "ENABLE_CPU_PINNING": False,  # pinned threads stall whenever the decoder takes their core
}
STREAMS = 2  # two frames on half the cores each beat one frame on all of them
SIZES_KEPT = 32


@contextmanager
def _accepted() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise MopnError("cannot run the model: OpenVINO does not accept its graph") from error


def _read(onnx: bytes, weights: dict[str, Map]) -> ov.Model:
    with _accepted():
        graph = ov.Core().read_model(onnx)
        for parameter in graph.get_parameters():
            if (name := parameter.get_friendly_name()) in weights:
                parameter.output(0).replace(opset13.constant(weights[name]).output(0))
                graph.remove_parameter(parameter)
    return graph


class _Compiled:
    """One part of the network, for any size or for given shapes. Threads may share it."""

    def __init__(
        self, graph: ov.Model, threads: int | None, streams: int, *shapes: tuple[int, ...]
    ):
        settings = SETTINGS | {"INFERENCE_NUM_THREADS": threads or 0, "NUM_STREAMS": streams}
        with _accepted():
            if shapes:
                graph = graph.clone()
                graph.reshape({number: list(shape) for number, shape in enumerate(shapes)})
            self._compiled = ov.Core().compile_model(graph, "CPU", settings)
        self._idle: list[ov.InferRequest] = []

    def start(self, inputs: Sequence[Map]) -> Callable[[], list[Map]]:
        """Runs in the background. Call what it returns, once, for the outputs."""
        try:
            request = self._idle.pop()
        except IndexError:
            request = self._compiled.create_infer_request()
        request.start_async(list(inputs), share_inputs=True)

        def finish() -> list[Map]:
            request.wait()
            outputs = [tensor.data.copy() for tensor in request.output_tensors]
            self._idle.append(request)
            return outputs

        return finish


def _compiler(graph: ov.Model, threads: int | None) -> Callable[..., _Compiled]:
    compile_once, turn = lru_cache(SIZES_KEPT)(partial(_Compiled, graph, threads)), Lock()

    def compiled(streams: int, *shapes: tuple[int, ...]) -> _Compiled:
        with turn:  # or cameras that start together would each compile their own
            return compile_once(streams, *shapes)

    return compiled


class OpenVinoEngine:
    """Holds nothing about any stream, so one engine serves many. Parts compile when first used."""

    def __init__(self, model: ModelFile, threads: int | None = None):
        self.preprocessing = model.preprocessing
        self._extractor, self._baseline, self._motion = (
            _compiler(_read(graph, model.weights), threads) for graph in model.graphs
        )
        self._streams = STREAMS

    def for_lone_pictures(self) -> "OpenVinoEngine":
        engine = copy(self)
        engine._streams = 1
        return engine

    def extract(self, picture: Picture) -> Callable[[], list[Map]]:
        return self._extractor(self._streams).start([picture[None]])

    def arrays(self, features: list[Map]) -> list[Map]:
        return features

    def decode(
        self, features: list[Map], previous: list[Map], motion: list[Map] | None
    ) -> tuple[Map, list[Map]]:
        if motion is None:
            density, *maps = self._baseline(self._streams).start(features)()
        else:
            inputs = [*features, *previous, *(level[None] for level in motion)]
            # A sequence keeps one size for long, and fixed shapes save this part a fifth.
            compiled = self._motion(self._streams, *(each.shape for each in inputs))
            density, *maps = compiled.start(inputs)()
        return density[0, 0], maps
