"""How far counts are from the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mopn.arrays import Map, Points, Size, size_of
from mopn.counting.pipeline import count_frames
from mopn.datasets.clips import Clip, Dataset, inside, masked
from mopn.engines.base import Engine
from mopn.flow.estimator import FlowMethod, dis
from mopn.video.frame import resize

GAME_LEVELS = (1, 2, 3)
GRID = 2 ** max(GAME_LEVELS)


@dataclass(frozen=True)
class Comparison:
    """One labelled frame's people, predicted and true, in each square of an 8x8 grid."""

    clip: int
    frame: int
    predicted: Map
    true: Map

    @classmethod
    def of(cls, clip: int, frame: int, density: Map, heads: Points, size: Size) -> "Comparison":
        predicted = _overlaps(density.shape[0]) @ density @ _overlaps(density.shape[1]).T
        x, y = np.clip((heads / size * GRID).astype(int), 0, GRID - 1).T
        true = np.bincount(y * GRID + x, minlength=GRID**2).reshape(GRID, GRID)
        return cls(clip, frame, predicted, true)

    @property
    def error(self) -> float:
        return float(self.predicted.sum() - self.true.sum())

    def game(self, level: int) -> float:
        """The absolute errors of 4**level equal regions, summed."""
        regions = (self.predicted - self.true).reshape(
            2**level, GRID >> level, 2**level, GRID >> level
        )
        return float(np.abs(regions.sum(axis=(1, 3))).sum())


def _overlaps(cells: int) -> Map:
    """The share of each cell that lies in each of the grid's strips."""
    edges = np.linspace(0, cells, GRID + 1)[:, None]
    return np.diff(np.clip(edges - np.arange(cells), 0, 1), axis=0)


@dataclass(frozen=True)
class Scores:
    frames: int
    mae: float
    rmse: float
    relative_error: float | None  # MAE over the mean true count; None if nobody was there
    bias: float
    game1: float
    game2: float
    game3: float
    jitter: float | None  # mean absolute error of the change between consecutive frames

    @property
    def badness(self) -> float:
        """What validation keeps low."""
        return self.mae + (self.jitter or 0)

    @classmethod
    def of(cls, comparisons: Sequence[Comparison]) -> "Scores":
        errors = np.array([each.error for each in comparisons])
        mae = float(np.abs(errors).mean())
        mean_count = float(np.mean([each.true.sum() for each in comparisons]))
        game1, game2, game3 = (
            float(np.mean([each.game(level) for each in comparisons])) for level in GAME_LEVELS
        )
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
            game1=game1,
            game2=game2,
            game3=game3,
            jitter=float(np.mean(changes)) if changes else None,
        )


def compare(
    engine: Engine,
    clips: Sequence[Clip],
    dataset: Dataset,
    flow: FlowMethod | None = dis,
) -> Iterator[Comparison]:
    roi, masks = dataset.roi, engine.preprocessing.masks_roi
    for number, clip in enumerate(clips):
        frames = clip.frames(dataset.lead)
        if roi is not None and masks:
            frames = (masked(frame, roi) for frame in frames)
        for frame, result in count_frames(frames, engine, flow):
            if frame.index not in clip.heads:
                continue
            density, heads = result.density, clip.heads[frame.index]
            if roi is not None and dataset.scored_in_roi:
                heads = inside(heads, roi)
                if not masks:
                    density = density * resize(roi.astype(np.float32), size_of(density))
            yield Comparison.of(number, frame.index, density, heads, frame.size)
