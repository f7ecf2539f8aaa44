"""Counting with the torch network: on a GPU, and in validation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Lock
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor

from mopn.arrays import Map, Picture
from mopn.errors import MopnError
from mopn.model.file import ModelFile
from mopn.model.spec import Preprocessing
from mopn.nn.mopn import MOPN, restore

GPU_BATCH = 16


@dataclass(eq=False)
class _Request:
    picture: Picture
    features: list[Tensor] | None = None


class TorchEngine:
    """Pictures wait until one is asked for. Those of its size, from any stream, run with it."""

    def __init__(self, network: MOPN, preprocessing: Preprocessing, batch: int = 1):
        self.preprocessing = preprocessing
        self._network, self._batch = network.eval(), batch
        self._waiting: WeakSet[_Request] = WeakSet()  # weak, because a stream may be abandoned
        self._queue_lock, self._turn = Lock(), Lock()

    @classmethod
    def on_gpu(cls, model: ModelFile) -> "TorchEngine":
        if not torch.cuda.is_available():
            raise MopnError("cannot count with cuda: torch finds no GPU")
        return cls(restore(model).cuda(), model.preprocessing, GPU_BATCH)

    def for_lone_pictures(self) -> "TorchEngine":
        return self

    def _tensor(self, arrays: list[Map]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self._network.extractor.mean.device)

    def extract(self, picture: Picture) -> Callable[[], list[Tensor]]:
        request = _Request(picture)
        with self._queue_lock:
            self._waiting.add(request)
        return partial(self._features, request)

    def _batch_with(self, request: _Request) -> list[_Request]:
        with self._queue_lock:
            self._waiting.discard(request)
            alike = [each for each in self._waiting if each.picture.shape == request.picture.shape]
            self._waiting -= set(others := alike[: self._batch - 1])
        return [request, *others]

    @torch.no_grad()
    def _features(self, request: _Request) -> list[Tensor]:
        with self._turn:
            if request.features is None:
                batch = self._batch_with(request)
                levels = self._network.extractor(self._tensor([each.picture for each in batch]))
                for row, each in enumerate(batch):
                    each.features = [level[row : row + 1] for level in levels]
        assert request.features is not None
        return request.features

    def arrays(self, features: list[Tensor]) -> list[Map]:
        return [level.cpu().numpy() for level in features]

    @torch.no_grad()
    def decode(
        self, features: list[Tensor], previous: list[Tensor], motion: list[Map] | None
    ) -> tuple[Map, list[Tensor]]:
        if motion is None:
            density, *maps = self._network.baseline(features)
        else:
            levels = [self._tensor([level]) for level in motion]
            density, *maps = self._network.motion(features, previous, levels)
        return density[0, 0].cpu().numpy(), maps
