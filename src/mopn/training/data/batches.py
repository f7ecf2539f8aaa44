"""Shots as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mopn.arrays import as_points, size_of
from mopn.datasets.targets import density_target
from mopn.flow.estimator import FlowMethod
from mopn.flow.pyramid import FlowPyramid
from mopn.model.spec import ModelSpec
from mopn.training.data.shots import Shot, View
from mopn.video.frame import Frame


class Batch(NamedTuple):
    """Every tensor starts with the dimensions (time, shot)."""

    pictures: Tensor
    targets: Tensor
    labelled: Tensor
    motion: list[Tensor]  # for each level; from the second moment on; empty for the baseline
    continues: bool = False  # its first moment is the last one of the batch before


@dataclass(frozen=True)
class Batcher:
    spec: ModelSpec
    sigma: float | None
    flow: FlowMethod | None  # None for a stage without motion

    def __call__(self, shots: Sequence[Shot]) -> Batch:
        def gather(values: Sequence[Sequence[object]]) -> Tensor:
            return torch.from_numpy(np.array(list(zip(*values, strict=True))))

        motions = [self._motion(shot) for shot in shots]
        return Batch(
            pictures=gather([[view.picture for view in shot] for shot in shots]),
            targets=gather([[self._target(view) for view in shot] for shot in shots]),
            labelled=gather([[view.heads is not None for view in shot] for shot in shots]),
            motion=[gather(level) for level in zip(*motions, strict=True)],
        )

    def _target(self, view: View) -> object:
        heads = as_points([]) if view.heads is None else view.heads
        stride = self.spec.architecture.density_stride
        return density_target(heads, size_of(view.picture), stride, self.sigma)[None]

    def _motion(self, shot: Shot) -> list[Sequence[object]]:
        """For each level, for each moment but the first, the network's flow input."""
        if self.flow is None:
            return []
        pyramid = FlowPyramid(self.spec, self.flow)
        moments = [
            pyramid.motion_inputs(levels)
            for view in shot
            if (levels := pyramid.advance(Frame.of(view.picture), size_of(view.picture)))
        ]
        return list(zip(*moments, strict=True))
