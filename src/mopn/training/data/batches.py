"""Batches for training: of random crops, or of whole frames in order, as in the paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mopn.arrays import Array, as_points, size_of
from mopn.datasets.clips import Clip, frame_count, inside, masked
from mopn.datasets.targets import density_target, sigmas_by_height
from mopn.flow.estimator import FlowMethod
from mopn.flow.pyramid import FlowPyramid
from mopn.model.spec import ModelSpec
from mopn.training.data.photometric import photometric_augment
from mopn.training.data.shots import Shot, View, mirrored
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.training.recipes import Crops
from mopn.video.frame import Frame

FRAMES_IN_ORDER = 2  # that one of the paper's batches learns from


class Batch(NamedTuple):
    """The input of one training step. Every tensor starts with the dimensions (time, shot)."""

    pictures: Tensor
    targets: Tensor
    labelled: Tensor
    motion: list[Tensor]  # for each level; from the second frame on; empty for the baseline
    continues: bool = False  # its first frame is the last one of the batch before


def _stack(values_by_shot: Sequence[Sequence[object]]) -> Tensor:
    """Makes one tensor, (time, shot, ...), of a sequence of values for each shot."""
    return torch.from_numpy(np.array(list(zip(*values_by_shot, strict=True))))


@dataclass(frozen=True)
class Batcher:
    """Turns shots into a batch, with their target densities and their flow."""

    spec: ModelSpec
    sigma: float | None  # the blur of a head in pixels; None adapts it to the crowd
    flow: FlowMethod | None  # None for a stage without motion

    def __call__(self, shots: Sequence[Shot]) -> Batch:
        motions = [self._motion(shot) for shot in shots]
        return Batch(
            pictures=_stack([[view.picture for view in shot] for shot in shots]),
            targets=_stack([[self._target(view) for view in shot] for shot in shots]),
            labelled=_stack([[view.heads is not None for view in shot] for shot in shots]),
            motion=[_stack(level) for level in zip(*motions, strict=True)],
        )

    def _target(self, view: View) -> Array:
        heads = as_points([]) if view.heads is None else view.heads
        stride = self.spec.architecture.density_stride
        sigma: float | Array | None = self.sigma
        if self.sigma and view.heights_px is not None:
            sigma = sigmas_by_height(view.heights_px, self.sigma)
        return density_target(heads, size_of(view.picture), stride, sigma)[None]

    def _motion(self, shot: Shot) -> list[Sequence[Array]]:
        """Computes the network's flow input: for each level, for each frame but the first."""
        if self.flow is None:
            return []
        pyramid = FlowPyramid(self.spec, self.flow)
        by_frame = []
        for view in shot:
            if levels := pyramid.advance(Frame.of(view.picture), size_of(view.picture)):
                by_frame.append(pyramid.motion_inputs(levels))
        return list(zip(*by_frame, strict=True))


class RandomCrops:
    """Batches of augmented shots from the pools. An epoch is one shot for each labelled frame."""

    def __init__(
        self,
        training_data: TrainingData,
        store: FrameStore,
        batcher: Batcher,
        crops: Crops,
        seed: Sequence[int],
    ):
        self._training_data = training_data
        self._store = store
        self._batcher = batcher
        self._crops = crops
        self._seed = seed
        self._side = batcher.spec.architecture.nearest_side(crops.side)
        self.per_epoch = frame_count(training_data.train) / crops.shots

    def batch(self, step: int, process: int = 0, processes: int = 1) -> Batch:
        """Draws a batch from the seed and the step alone, so that a resumed run sees the same."""
        rng = np.random.default_rng([*self._seed, step * processes + process])
        pools = self._training_data.pools
        shares = np.cumsum([share for share, _ in pools])
        # Evenly spaced draws give every batch about the same mix, which steadies batch norm.
        draws = (rng.random() + np.arange(self._crops.shots)) / self._crops.shots * shares[-1]
        shots = []
        for choice in np.searchsorted(shares, draws):
            _, pool = pools[choice]
            shot = pool.draw(rng, self._store, self._side, self._crops.length)
            if rng.random() < 0.5:
                shot = [mirrored(view) for view in shot]
            shots.append(photometric_augment(shot, rng, self._training_data.augment_strength))
        return self._batcher(shots)


class _FrameGroup(NamedTuple):
    """The frames of one batch, each as its clip and index."""

    frames: list[tuple[Clip, int]]
    continues: bool = False


def _labelled_runs(clip: Clip) -> list[list[int]]:
    """Splits the labelled frames into runs without a gap."""
    by_offset = groupby(enumerate(sorted(clip.heads)), lambda pair: pair[1] - pair[0])
    return [[index for _, index in run] for _, run in by_offset]


def _single_frame_groups(clips: Sequence[Clip]) -> list[_FrameGroup]:
    frames = [(clip, index) for clip in clips for index in sorted(clip.heads)]
    firsts = range(0, len(frames), FRAMES_IN_ORDER)
    return [_FrameGroup(frames[first : first + FRAMES_IN_ORDER]) for first in firsts]


def _motion_groups(clips: Sequence[Clip]) -> list[_FrameGroup]:
    """Groups the frames to learn from, each group after the frame that supplies its state."""
    groups = []
    for clip in clips:
        for run in _labelled_runs(clip):
            indices = [run[0] - 1, *run] if run[0] else run
            for first in range(0, len(indices) - 1, FRAMES_IN_ORDER):
                frames = [(clip, index) for index in indices[first : first + 1 + FRAMES_IN_ORDER]]
                groups.append(_FrameGroup(frames, continues=first > 0))
    return groups


class InOrder:
    """The paper's batches: consecutive whole frames. An epoch is one pass over them."""

    def __init__(self, training_data: TrainingData, store: FrameStore, batcher: Batcher):
        self._roi = training_data.dataset.roi
        self._store = store
        self._batcher = batcher
        clips = training_data.train
        self._groups = _motion_groups(clips) if batcher.flow else _single_frame_groups(clips)
        self.per_epoch: float = len(self._groups)

    def batch(self, step: int, process: int = 0, processes: int = 1) -> Batch:
        """Makes the next batch of this process's own stretch, so that its state carries on."""
        first = process * len(self._groups) // processes
        group = self._groups[(first + step) % len(self._groups)]
        views = [self._view(clip, index) for clip, index in group.frames]
        shape = np.max([view.picture.shape for view in views], axis=0)  # stills differ in size
        shot = [
            View(np.pad(view.picture, [(0, gap) for gap in shape - view.picture.shape]), view.heads)
            for view in views
        ]
        return self._batcher([shot])._replace(continues=group.continues)

    def _view(self, clip: Clip, index: int) -> View:
        """Reads a frame at the working size, masked if the network is trained so."""
        spec = self._batcher.spec
        frame = Frame.of(self._store.picture(clip, index))
        heads = clip.heads.get(index)
        if self._roi is not None and spec.masks_roi:
            frame = masked(frame, self._roi)
            heads = None if heads is None else inside(heads, self._roi)
        size = spec.working_size(frame.size)
        return View(frame.picture(size), None if heads is None else heads * size / frame.size)
