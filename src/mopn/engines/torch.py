"""Running the torch network: on a GPU, and for validation during training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Lock
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor

from mopn.arrays import Array, FeatureMap, Picture
from mopn.engines.base import EnginePrediction
from mopn.errors import MopnError
from mopn.flow.pyramid import MotionInput
from mopn.model.file import ModelFile
from mopn.model.prediction import Prediction
from mopn.model.spec import ModelSpec
from mopn.nn.builders import restore
from mopn.nn.network import Network

GPU_BATCH = 16  # the most pictures that the extractor takes at once


@dataclass(eq=False)
class _Request:
    """A picture that waits for the extractor, and then its features."""

    picture: Picture
    features: list[Tensor] | None = None


class TorchEngine:
    """The `Engine` for a torch network, which runs the extractor in batches.

    Pictures wait until one's features are asked for. Those of its size, from any stream, join it.
    """

    def __init__(self, network: Network, spec: ModelSpec, batch_size: int = 1):
        self.spec = spec
        self._network = network.eval()
        self._device = next(network.parameters()).device
        self._batch_size = batch_size
        self._waiting: WeakSet[_Request] = WeakSet()  # weak, because a stream may be abandoned
        self._waiting_lock = Lock()
        self._extractor_lock = Lock()

    @classmethod
    def on_gpu(cls, model: ModelFile) -> "TorchEngine":
        if not torch.cuda.is_available():
            raise MopnError("cannot count with cuda: torch finds no GPU")
        return cls(restore(model).cuda(), model.spec, GPU_BATCH)

    def for_lone_pictures(self) -> "TorchEngine":
        return self

    def _stacked(self, arrays: list[Array]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self._device)

    def extract(self, picture: Picture) -> Callable[[], list[Tensor]]:
        request = _Request(picture)
        with self._waiting_lock:
            self._waiting.add(request)
        return partial(self._features, request)

    def _take_batch(self, request: _Request) -> list[_Request]:
        """Takes this request out of the queue, with others whose pictures have its size."""
        with self._waiting_lock:
            self._waiting.discard(request)
            alike = [each for each in self._waiting if each.picture.shape == request.picture.shape]
            others = alike[: self._batch_size - 1]
            self._waiting -= set(others)
        return [request, *others]

    @torch.no_grad()
    def _features(self, request: _Request) -> list[Tensor]:
        with self._extractor_lock:
            if request.features is None:
                batch = self._take_batch(request)
                features = self._network.extractor(self._stacked([each.picture for each in batch]))
                for row, each in enumerate(batch):
                    each.features = [feature_map[row : row + 1] for feature_map in features]
        assert request.features is not None
        return request.features

    def feature_maps(self, features: list[Tensor]) -> list[FeatureMap]:
        return [feature_map.cpu().numpy() for feature_map in features]

    @torch.no_grad()
    def decode(
        self,
        features: list[Tensor],
        state: list[Tensor] | None = None,
        motion: list[MotionInput] | None = None,
    ) -> EnginePrediction:
        motion_tensors = [self._stacked([level]) for level in motion or ()]
        prediction = self._network.decode(features, state, motion_tensors)
        outputs = {name: output[0, 0].cpu().numpy() for name, output in prediction.outputs.items()}
        return Prediction(outputs, prediction.state)
