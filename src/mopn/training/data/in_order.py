"""The paper's batches: whole frames, two consecutive ones at a time, in order."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from mopn.datasets.clips import Clip, inside, masked
from mopn.training.data.batches import Batch, Batcher
from mopn.training.data.shots import View
from mopn.training.data.store import FrameStore
from mopn.training.data.training_data import TrainingData
from mopn.video.frame import Frame


class _Group(NamedTuple):
    frames: list[tuple[Clip, int]]
    continues: bool = False


def _runs(clip: Clip) -> list[list[int]]:
    """The labelled frames, in runs without a gap."""
    by_offset = groupby(enumerate(sorted(clip.heads)), lambda pair: pair[1] - pair[0])
    return [[index for _, index in run] for _, run in by_offset]


def _single_frame_groups(material: TrainingData) -> list[_Group]:
    frames = [(clip, index) for clip in material.train for index in sorted(clip.heads)]
    return [_Group(frames[start : start + 2]) for start in range(0, len(frames), 2)]


def _motion_groups(material: TrainingData) -> list[_Group]:
    """Two frames to learn from, after the one that supplies the earlier maps."""
    groups = []
    for clip in material.train:
        for run in _runs(clip):
            indices = [run[0] - 1, *run] if run[0] else run
            for start in range(0, len(indices) - 1, 2):
                groups.append(
                    _Group([(clip, index) for index in indices[start : start + 3]], start > 0)
                )
    return groups


class InOrder:
    """An epoch is one pass over the labelled frames."""

    def __init__(self, material: TrainingData, store: FrameStore, batcher: Batcher):
        self._material, self._store, self._batcher = material, store, batcher
        self._groups = (_motion_groups if batcher.flow else _single_frame_groups)(material)
        self.per_epoch: float = len(self._groups)

    def batch(self, step: int, process: int = 0, processes: int = 1) -> Batch:
        # Each process walks its own stretch, so that it can carry maps from batch to batch.
        group = self._groups[(process * len(self._groups) // processes + step) % len(self._groups)]
        views = [self._view(clip, index) for clip, index in group.frames]
        shape = np.max([view.picture.shape for view in views], axis=0)  # stills differ in size
        shot = [
            View(np.pad(view.picture, [(0, gap) for gap in shape - view.picture.shape]), view.heads)
            for view in views
        ]
        return self._batcher([shot])._replace(continues=group.continues)

    def _view(self, clip: Clip, index: int) -> View:
        frame, heads = Frame.of(self._store.picture(clip, index)), clip.heads.get(index)
        roi, spec = self._material.dataset.roi, self._batcher.spec
        if roi is not None and spec.masks_roi:
            frame, heads = masked(frame, roi), None if heads is None else inside(heads, roi)
        size = spec.working_size(frame.size)
        return View(frame.picture(size), None if heads is None else heads * size / frame.size)
