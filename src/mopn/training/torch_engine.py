"""Counting with the torch network, as validation does."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from mopn.arrays import Map, Picture
from mopn.model.preprocessing import Preprocessing
from mopn.training.network import MOPN


class TorchEngine:
    def __init__(self, network: MOPN, preprocessing: Preprocessing):
        self.preprocessing = preprocessing
        self._network = network.eval()

    def _batch_of_one(self, array: Map) -> Tensor:
        return torch.tensor(array, device=self._network.extractor.mean.device)[None]

    def extract(self, picture: Picture) -> Callable[[], list[Tensor]]:
        """Waits to be asked: torch already uses every core for one frame."""
        return partial(torch.no_grad()(self._network.extractor), self._batch_of_one(picture))

    @torch.no_grad()
    def decode(
        self, features: list[Tensor], previous: list[Tensor], motion: list[Map] | None
    ) -> tuple[Map, list[Tensor]]:
        if motion is None:
            density, *maps = self._network.baseline(features)
        else:
            levels = [self._batch_of_one(level) for level in motion]
            density, *maps = self._network.motion(features, previous, levels)
        return density[0, 0].cpu().numpy(), maps
