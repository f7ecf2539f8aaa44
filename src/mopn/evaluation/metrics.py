"""Scoring a model's counts against labels: MAE, RMSE, GAME and jitter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mopn.arrays import Array, DensityMap, Points, Size, size_of
from mopn.counting.pipeline import count_frames
from mopn.datasets.clips import Clip, Dataset, inside, masked
from mopn.engines.base import Engine
from mopn.flow.estimator import FlowMethod, dis
from mopn.video.frame import resize

GRID = 8  # regions along each side of a frame, as GAME(3) needs


@dataclass(frozen=True)
class Comparison:
    """One labelled frame's people, predicted and true, in each square of an 8x8 grid."""

    clip: int
    frame: int
    predicted: Array  # (GRID, GRID)
    true: Array

    @classmethod
    def of(
        cls, clip: int, frame: int, density: DensityMap, heads: Points, size: Size
    ) -> "Comparison":
        """Sums a density map, and the labelled heads of a frame of this size, over the grid."""
        predicted = _overlaps(density.shape[0]) @ density @ _overlaps(density.shape[1]).T
        x, y = np.clip((heads / size * GRID).astype(int), 0, GRID - 1).T
        true = np.bincount(y * GRID + x, minlength=GRID**2).reshape(GRID, GRID)
        return cls(clip, frame, predicted, true)

    @property
    def error(self) -> float:
        """The predicted count minus the true one."""
        return float(self.predicted.sum() - self.true.sum())

    def game(self, splits: int) -> float:
        """The grid average mean error, GAME(splits): the absolute errors of 4**splits regions."""
        regions = 2**splits  # along each side
        squares = GRID // regions  # along each side of a region
        errors = (self.predicted - self.true).reshape(regions, squares, regions, squares)
        return float(np.abs(errors.sum(axis=(1, 3))).sum())


def _overlaps(cells: int) -> Array:
    """The share of each cell along one axis that lies in each strip of the grid: (GRID, cells)."""
    edges = np.linspace(0, cells, GRID + 1)[:, None]
    return np.diff(np.clip(edges - np.arange(cells), 0, 1), axis=0)


@dataclass(frozen=True)
class Scores:
    """The errors over a set of labelled frames, in people."""

    frames: int
    mae: float
    rmse: float
    relative_error: float | None  # MAE over the mean true count; None if nobody was there
    bias: float  # the mean of predicted minus true
    game1: float
    game2: float
    game3: float
    jitter: float | None  # mean absolute error of the change between consecutive frames

    @property
    def badness(self) -> float:
        """MAE plus jitter, by which validation chooses a checkpoint."""
        return self.mae + (self.jitter or 0)

    @classmethod
    def of(cls, comparisons: Sequence[Comparison]) -> "Scores":
        """Scores frames, which must be in order for the jitter to be measured."""
        errors = np.array([each.error for each in comparisons])
        mae = float(np.abs(errors).mean())
        mean_count = float(np.mean([each.true.sum() for each in comparisons]))

        def mean_game(splits: int) -> float:
            return float(np.mean([each.game(splits) for each in comparisons]))

        changes = [
            abs(after.error - before.error)
            for before, after in pairwise(comparisons)
            if (after.clip, after.frame) == (before.clip, before.frame + 1)
        ]
        return cls(
            frames=len(errors),
            mae=mae,
            rmse=float(np.sqrt(np.mean(errors**2))),
            relative_error=mae / mean_count if mean_count else None,
            bias=float(errors.mean()),
            game1=mean_game(1),
            game2=mean_game(2),
            game3=mean_game(3),
            jitter=float(np.mean(changes)) if changes else None,
        )


def compare(
    engine: Engine,
    clips: Sequence[Clip],
    dataset: Dataset,
    flow: FlowMethod | None = dis,
) -> Iterator[Comparison]:
    """Counts the clips as `mopn count` would, and compares each labelled frame with its labels."""
    roi = dataset.roi
    masks_roi = engine.spec.masks_roi
    for number, clip in enumerate(clips):
        frames = clip.frames(dataset.warmup_frames)
        if roi is not None and masks_roi:
            frames = (masked(frame, roi) for frame in frames)
        for frame, result in count_frames(frames, engine, flow):
            if frame.index not in clip.heads:
                continue
            density = result.density
            heads = clip.heads[frame.index]
            if roi is not None and dataset.scored_in_roi:
                heads = inside(heads, roi)
                if not masks_roi:
                    density = density * resize(roi.astype(np.float32), size_of(density))
            yield Comparison.of(number, frame.index, density, heads, frame.size)
