"""Building the torch network that an architecture describes."""

from collections.abc import Callable
from typing import Any

import torch

from mopn.errors import MopnError
from mopn.model.architecture import Architecture
from mopn.model.file import ModelFile
from mopn.nn.mopn import build_mopn
from mopn.nn.network import Network
from mopn.nn.transformer import build_transformer

# By `kind`. Each takes its own class of architecture, and whether the backbone is pretrained.
BUILDERS: dict[str, Callable[[Any, bool], Network]] = {
    "mopn": build_mopn,
    "transformer": build_transformer,
}


def build_network(architecture: Architecture, *, pretrained: bool = False) -> Network:
    """Builds an untrained network. `pretrained` downloads its backbone's weights."""
    return BUILDERS[architecture.kind](architecture, pretrained)


def restore(model: ModelFile) -> Network:
    """Rebuilds the torch network that a model file was exported from."""
    weights = {name: torch.tensor(value) for name, value in model.weights.items()}
    try:
        network = build_network(model.spec.architecture)
        network.load_state_dict(weights)
    except (AttributeError, RuntimeError) as error:  # no such layer; no such backbone or weight
        raise MopnError(
            "cannot build the model's network: its backbone is unknown, or its weights do not fit"
        ) from error
    return network
