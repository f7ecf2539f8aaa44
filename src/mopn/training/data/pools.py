"""The places that random training shots come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from mopn.arrays import Points, as_points, size_of
from mopn.datasets.clips import Clip
from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza
from mopn.training.data.shots import MOVING_MARGIN, Rng, Shot, View, animate, cut, log_uniform
from mopn.training.data.store import HISTORY, FrameStore
from mopn.video.sizing import Sizing


class Pool(Protocol):
    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot: ...


@dataclass(frozen=True)
class Footage:
    """Labelled clips. Video gives its own frames; a still is moved to make a sequence."""

    clips: Sequence[Clip]
    zoom: tuple[float, float]
    sizing: Sizing | None = None  # `zoom` applies on top of its scale, or else to the file's pixels
    stretch: float = 1.0
    to_heads: Callable[[Points], Points] = as_points

    @cached_property
    def _labelled(self) -> list[tuple[Clip, int]]:
        return [(clip, index) for clip in self.clips for index in clip.heads]

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        clip, last = self._labelled[rng.integers(len(self._labelled))]
        gap = 1 if rng.random() < 0.7 else int(rng.integers(1, HISTORY // length + 1))
        indices = [
            max(0, last - gap * back) for back in reversed(range(1 if clip.is_still else length))
        ]
        shot = [
            View(
                store.picture(clip, index),
                self.to_heads(clip.heads[index]) if index in clip.heads else None,
            )
            for index in indices
        ]
        if any(size_of(view.picture) != size_of(shot[-1].picture) for view in shot):
            shot = shot[-1:]  # unrelated photographs in one folder
        zoom = log_uniform(rng, *self.zoom)
        if self.sizing:
            zoom *= self.sizing.scale(size_of(shot[0].picture))
        scale = zoom * log_uniform(rng, 1 / self.stretch, self.stretch) ** np.array([0.5, -0.5])
        if len(shot) == length:
            return cut(shot, rng, side, scale)
        return animate(cut(shot, rng, side + 2 * MOVING_MARGIN, scale)[0], rng, length)


@dataclass(frozen=True)
class Clutter:
    """Four views of empty scenes, each turned at random: more detail that is not people."""

    empty_scenes: Pool

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        quarters = [self.empty_scenes.draw(rng, store, side // 2, length) for _ in range(4)]
        turns = rng.integers(4, size=4).tolist()
        shot = []
        for views in zip(*quarters, strict=True):
            tiles = [np.rot90(view.picture, turn) for view, turn in zip(views, turns, strict=True)]
            picture = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
            shot.append(View(np.ascontiguousarray(picture), as_points([])))
        return shot


@dataclass(frozen=True)
class Spliced:
    """Half of the shots are two, side by side, so that a few frames cannot be learned by heart."""

    scenes: Pool

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        shot = self.scenes.draw(rng, store, side, length)
        if length > 1 or rng.random() < 0.5:
            return shot
        (left,), (right,) = shot, self.scenes.draw(rng, store, side, 1)
        assert left.heads is not None
        assert right.heads is not None
        seam = rng.integers(side // 4, 3 * side // 4)
        heads = [left.heads[left.heads[:, 0] < seam], right.heads[right.heads[:, 0] >= seam]]
        return [
            View(np.hstack([left.picture[:, :seam], right.picture[:, seam:]]), np.vstack(heads))
        ]


class RenderedScenes:
    """Walking figures, at frame rates from 1 to 30 a second."""

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        seed = int(rng.integers(DEMO_SEED + 1, 2**63))
        stature = log_uniform(rng, 50, 200) / side
        walkers = round(rng.uniform(0.3, 4) / stature**1.5)
        plaza = Plaza(seed, (side, side), walkers, stature)
        times = rng.uniform(0, 60) + log_uniform(rng, 1 / 30, 1) * np.arange(length)
        return [View(plaza.picture(time), plaza.heads(time)) for time in times]


class Blanks:
    """What a covered, dazzled or broken camera shows: flat colour, smooth light or noise."""

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        level = rng.choice([0, 255, *rng.uniform(0, 255, 3)]) + rng.normal(
            0, rng.choice([0, 30]), 3
        )
        amplitude = rng.choice([0, log_uniform(rng, 2, 60), rng.uniform(40, 120)])
        grains = round(side / rng.choice([1, 1, log_uniform(rng, 1, 4), log_uniform(rng, 4, 100)]))
        channels = rng.choice([1, 3])

        def blank() -> View:
            noise = level + amplitude * rng.standard_normal((grains, grains, channels), np.float32)
            return View(
                cv2.resize(noise.clip(0, 255).astype(np.uint8), (side, side)), as_points([])
            )

        return [blank() for _ in range(length)]
