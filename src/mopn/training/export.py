"""From the torch network to the model file."""

import logging
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mopn.model.card import Card
from mopn.model.file import Graphs, ModelFile
from mopn.model.spec import Preprocessing
from mopn.nn.architectures import Architecture
from mopn.nn.mopn import MOPN

OPSET = 18


class _Part(nn.Module):
    """One part of the network, under its own name, so that its weights keep theirs in the graph."""

    def __init__(self, name: str, part: nn.Module):
        super().__init__()
        self.add_module(name, part)

    def forward(self, *inputs: Tensor | list[Tensor]) -> list[Tensor]:
        return next(self.children())(*inputs)


def _graph(network: MOPN, name: str, *inputs: Tensor | Sequence[Tensor]) -> bytes:
    """An ONNX graph for pictures of any size. Its weights are inputs, after the ones given here."""
    free = torch.export.Dim.DYNAMIC
    shapes = tuple(
        {1: free, 2: free} if isinstance(given, Tensor) else [{2: free, 3: free} for _ in given]
        for given in inputs
    )
    program = torch.onnx.export(
        _Part(name, network.get_submodule(name)).eval(),
        inputs,
        dynamic_shapes=(shapes,),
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


def export_graphs(design: Architecture) -> Graphs:
    """The graphs hold no weights, so they serve every network of this design."""
    network = MOPN(design).eval().requires_grad_(False)
    pictures = torch.zeros(1, 96, 128, 3, dtype=torch.uint8)
    features = network.extractor(pictures)
    _, *maps = network.baseline(features)
    motion = [torch.zeros(1, 3, *level.shape[2:]) for level in maps]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns about its own internals
        return Graphs(
            extractor=_graph(network, "extractor", pictures),
            baseline=_graph(network, "baseline", features),
            motion=_graph(network, "motion", features, maps, motion),
        )


def export(network: MOPN, graphs: Graphs, preprocessing: Preprocessing, card: Card) -> ModelFile:
    weights = {
        name: value.cpu().contiguous().numpy() for name, value in network.state_dict().items()
    }
    return ModelFile(preprocessing, card, graphs, weights)
