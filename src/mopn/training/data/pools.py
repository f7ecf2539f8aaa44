"""Pools, which are the sources of random training shots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from mopn.arrays import Points, as_points, size_of
from mopn.datasets.clips import Clip
from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza
from mopn.training.data.shots import ANIMATION, Rng, Shot, View, animate, log_uniform, random_crop
from mopn.training.data.store import HISTORY_FRAMES, FrameStore
from mopn.video.sizing import Sizing


@dataclass(frozen=True)
class PoolSettings:
    """What the pools draw. A pair is the range from which a value is drawn."""

    consecutive_chance: float = 0.7
    """The share of shots of video whose frames are consecutive. The others may skip frames."""
    unspliced_chance: float = 0.5
    """The share of shots that `Spliced` leaves whole."""
    rendered_height_px: tuple[float, float] = (50, 200)
    """The height of a rendered scene's nearest figures."""
    rendered_crowding: tuple[float, float] = (0.3, 4)
    """The number of figures, were they as tall as the crop. Smaller ones come in greater number."""
    rendered_start_seconds: tuple[float, float] = (0, 60)
    """How long the figures have walked when the shot begins."""
    rendered_interval_seconds: tuple[float, float] = (1 / 30, 1)
    """The time between a rendered shot's frames."""
    blank_tint: float = 30
    """Grey values by which the channels of a tinted blank picture deviate."""
    blank_mild_noise: tuple[float, float] = (2, 60)
    """Grey values of deviation, as from a sensor in the dark."""
    blank_strong_noise: tuple[float, float] = (40, 120)
    """Grey values of deviation, as from a lost signal."""
    blank_fine_grain_px: tuple[float, float] = (1, 4)
    """The size of a grain of noise."""
    blank_coarse_grain_px: tuple[float, float] = (4, 100)
    """The size of a grain that looks like uneven light."""


SETTINGS = PoolSettings()


class Pool(Protocol):
    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        """Draws a random shot of `length` frames, each `side` pixels square."""


@dataclass(frozen=True)
class Footage:
    """Crops of labelled clips. Video gives its own frames; a still is moved to make a sequence."""

    clips: Sequence[Clip]
    zoom: tuple[float, float]  # the least and the most
    sizing: Sizing | None = None  # `zoom` applies on top of its scale, or else to the file's pixels
    stretch: float = 1.0  # the aspect ratio changes by up to this factor, either way
    to_heads: Callable[[Points], Points] = as_points  # for labels that mark something else

    @cached_property
    def _labelled_frames(self) -> list[tuple[Clip, int]]:
        return [(clip, index) for clip in self.clips for index in clip.heads]

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        shot = self._whole_frames(rng, store, length)
        zoom = log_uniform(rng, *self.zoom)
        if self.sizing:
            zoom *= self.sizing.scale(size_of(shot[0].picture))
        aspect = log_uniform(rng, 1 / self.stretch, self.stretch)
        scale = zoom * aspect ** np.array([0.5, -0.5])
        if len(shot) == length:
            return random_crop(shot, rng, side, scale)
        still = random_crop(shot, rng, side + 2 * ANIMATION.margin_px, scale)[0]
        return animate(still, rng, length)

    def _whole_frames(self, rng: Rng, store: FrameStore, length: int) -> Shot:
        """Draws a labelled frame, after those that lead up to it if it is a video's."""
        clip, last = self._labelled_frames[rng.integers(len(self._labelled_frames))]
        if rng.random() < SETTINGS.consecutive_chance:
            gap = 1
        else:
            gap = int(rng.integers(1, HISTORY_FRAMES // length + 1))
        shot = []
        for steps_back in reversed(range(1 if clip.is_still else length)):
            index = max(0, last - gap * steps_back)
            heads = self.to_heads(clip.heads[index]) if index in clip.heads else None
            shot.append(View(store.picture(clip, index), heads))
        if any(size_of(view.picture) != size_of(shot[-1].picture) for view in shot):
            return shot[-1:]  # unrelated photographs in one folder
        return shot


@dataclass(frozen=True)
class Spliced:
    """Joins some stills in pairs, side by side, so that a few frames are not learned by heart."""

    scenes: Pool

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        shot = self.scenes.draw(rng, store, side, length)
        if length > 1 or rng.random() < SETTINGS.unspliced_chance:
            return shot
        (left,) = shot
        (right,) = self.scenes.draw(rng, store, side, 1)
        assert left.heads is not None
        assert right.heads is not None
        seam = rng.integers(side // 4, 3 * side // 4)
        picture = np.hstack([left.picture[:, :seam], right.picture[:, seam:]])
        heads = [left.heads[left.heads[:, 0] < seam], right.heads[right.heads[:, 0] >= seam]]
        return [View(picture, np.vstack(heads))]


class RenderedScenes:
    """Rendered figures who walk across a plaza, at many frame rates. Never the demo's scene."""

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        seed = int(rng.integers(DEMO_SEED + 1, 2**63))
        height_share = log_uniform(rng, *SETTINGS.rendered_height_px) / side
        people = round(rng.uniform(*SETTINGS.rendered_crowding) / height_share**1.5)
        plaza = Plaza(seed, (side, side), people, height_share)
        start = rng.uniform(*SETTINGS.rendered_start_seconds)
        interval = log_uniform(rng, *SETTINGS.rendered_interval_seconds)
        times = start + interval * np.arange(length)
        return [View(plaza.picture(time), plaza.heads(time)) for time in times]


class Blanks:
    """What a covered, dazzled or broken camera shows: flat colour, smooth light or noise."""

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        grey = rng.choice([0, 255, *rng.uniform(0, 255, 3)])
        colour = grey + rng.normal(0, rng.choice([0, SETTINGS.blank_tint]), 3)
        mild_noise = log_uniform(rng, *SETTINGS.blank_mild_noise)
        strong_noise = rng.uniform(*SETTINGS.blank_strong_noise)
        amplitude = rng.choice([0, mild_noise, strong_noise])
        fine_px = log_uniform(rng, *SETTINGS.blank_fine_grain_px)
        coarse_px = log_uniform(rng, *SETTINGS.blank_coarse_grain_px)
        grains = round(side / rng.choice([1, 1, fine_px, coarse_px]))
        channels = rng.choice([1, 3])

        def blank() -> View:
            noise = rng.standard_normal((grains, grains, channels), np.float32)
            picture = (colour + amplitude * noise).clip(0, 255).astype(np.uint8)
            return View(cv2.resize(picture, (side, side)), as_points([]))

        return [blank() for _ in range(length)]
