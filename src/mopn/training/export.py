"""From the torch network to the model file."""

import logging
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mopn.arrays import Array
from mopn.model.architecture import Architecture
from mopn.model.card import Card
from mopn.model.file import Graphs, ModelFile
from mopn.model.prediction import Prediction
from mopn.model.spec import ModelSpec
from mopn.nn.builders import build_network
from mopn.nn.network import Network

OPSET = 18


class _Part(nn.Module):
    """One part of the network, under its own name, so that its weights keep theirs in the graph."""

    def __init__(self, network: Network, name: str, output_names: Sequence[str]):
        super().__init__()
        self.add_module(name, network.get_submodule(name))
        self._output_names = output_names

    def forward(self, *inputs: Tensor | list[Tensor]) -> list[Tensor]:
        given = next(self.children())(*inputs)
        return given.graph_outputs(self._output_names) if isinstance(given, Prediction) else given


def _graph(part: _Part, *inputs: Tensor | Sequence[Tensor], any_size: bool) -> bytes:
    """Exports one part as ONNX. Its weights are inputs, after the ones given here."""
    free = torch.export.Dim.DYNAMIC
    shapes = tuple(
        {1: free, 2: free} if isinstance(given, Tensor) else [{2: free, 3: free} for _ in given]
        for given in inputs
    )
    program = torch.onnx.export(
        part.eval(),
        inputs,
        dynamic_shapes=(shapes,) if any_size else None,
        opset_version=OPSET,
        optimize=False,  # it would fold batch norm into the weights
        verbose=False,
    )
    assert program is not None
    graph = program.model.graph
    for weight in list(graph.initializers):
        graph.inputs.append(graph.initializers.pop(weight))
    for node in graph.all_nodes():  # stack traces, which hold this machine's paths
        node.metadata_props.clear()
    return program.model_proto.SerializeToString()


def export_graphs(architecture: Architecture) -> Graphs:
    """Exports graphs that hold no weights, so that they serve every network of an architecture."""
    network = build_network(architecture).eval().requires_grad_(False)
    tiling = architecture.tiling
    # Without tiles, the exporter would fix a side of one cell, or tie two equal sides together.
    height = tiling.side_px if tiling else 3 * architecture.size_multiple
    width = tiling.side_px if tiling else 4 * architecture.size_multiple
    pictures = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    features = network.extractor(pictures)
    state = network.baseline(features).state
    motion = [torch.zeros(1, 3, *level.shape[2:]) for level in state]

    def graph(name: str, *inputs: Tensor | Sequence[Tensor]) -> bytes:
        return _graph(_Part(network, name, architecture.outputs), *inputs, any_size=not tiling)

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about its own internals
        return Graphs(
            extractor=graph("extractor", pictures),
            baseline=graph("baseline", features),
            motion=graph("motion", features, state, motion) if network.motion else None,
        )


def weights_of(network: Network) -> dict[str, Array]:
    return {name: value.cpu().contiguous().numpy() for name, value in network.state_dict().items()}


def export(network: Network, graphs: Graphs, spec: ModelSpec, card: Card) -> ModelFile:
    return ModelFile(spec, card, graphs, weights_of(network))
