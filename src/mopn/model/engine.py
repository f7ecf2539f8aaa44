"""Running a model file with OpenVINO."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # without it, importing OpenVINO sends usage data

import openvino as ov
from openvino import opset13

from mopn.arrays import Map, Picture
from mopn.errors import MopnError
from mopn.model.file import ModelFile

SETTINGS = {
    "NUM_STREAMS": 2,  # two frames on half the cores each beat one frame on all of them
    "INFERENCE_PRECISION_HINT": "f32",  # bf16's eight bits cannot place a sub-cell warp
    "ENABLE_CPU_PINNING": False,  # pinned threads stall whenever the decoder takes their core
}
SIZES_KEPT = 32


class _Graph:
    """One compiled part of the network, for any size or given shapes. Threads may share it."""

    def __init__(
        self, onnx: bytes, weights: dict[str, Map], threads: int | None, *shapes: tuple[int, ...]
    ):
        core = ov.Core()
        try:
            graph = core.read_model(onnx)
            for parameter in graph.get_parameters():
                if (name := parameter.get_friendly_name()) in weights:
                    parameter.output(0).replace(opset13.constant(weights[name]).output(0))
                    graph.remove_parameter(parameter)
            if shapes:
                graph.reshape({number: list(shape) for number, shape in enumerate(shapes)})
            self._compiled = core.compile_model(
                graph, "CPU", SETTINGS | {"INFERENCE_NUM_THREADS": threads or 0}
            )
        except RuntimeError as error:
            raise MopnError("cannot run the model: OpenVINO does not accept its graph") from error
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


class OpenVinoEngine:
    """Holds nothing about any stream, so one engine serves many."""

    def __init__(self, model: ModelFile, threads: int | None = None):
        self.preprocessing = model.preprocessing
        self._extractor = _Graph(model.graphs.extractor, model.weights, threads)
        self._baseline = _Graph(model.graphs.baseline, model.weights, threads)
        # Only a sequence needs it, and keeps one size for long. Fixed shapes save it a fifth.
        self._motion = lru_cache(SIZES_KEPT)(
            partial(_Graph, model.graphs.motion, model.weights, threads)
        )

    def extract(self, picture: Picture) -> Callable[[], list[Map]]:
        return self._extractor.start([picture[None]])

    def arrays(self, features: list[Map]) -> list[Map]:
        return features

    def decode(
        self, features: list[Map], previous: list[Map], motion: list[Map] | None
    ) -> tuple[Map, list[Map]]:
        if motion is None:
            density, *maps = self._baseline.start(features)()
        else:
            inputs = [*features, *previous, *(level[None] for level in motion)]
            density, *maps = self._motion(*(each.shape for each in inputs)).start(inputs)()
        return density[0, 0], maps
