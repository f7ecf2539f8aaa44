"""Crops of photographs, and shots as a turned, tilted, squeezed or coarse camera sees them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Array, size_of
from mopn.datasets.photographs import Photograph
from mopn.training.data.pools import Pool
from mopn.training.data.shots import ANIMATION, Rng, Shot, View, animate, log_uniform, placed
from mopn.training.data.store import FrameStore
from mopn.video.frame import resize

SPARE_PX = 2  # beyond a crop, so that rounding leaves no black line along its edge


def _warped(view: View, matrix: Array, side: int) -> View:
    """Moves a view and its labels by an affine `matrix` (2, 3) onto a black square."""
    heads, heights_px = view.labels()
    linear, shift = matrix[:, :2], matrix[:, 2]
    # Labels measure from a pixel's corner, and OpenCV from its centre.
    for_pixels = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    return placed(
        cv2.warpAffine(view.picture, for_pixels, (side, side)),
        heads @ linear.T + shift,
        heights_px * math.sqrt(abs(np.linalg.det(linear))),
        None if view.ignored is None else cv2.warpAffine(view.ignored, for_pixels, (side, side)),
    )


def _resized(view: View, scale: Array) -> View:
    """Scales a view by (x, y), averaging pixels where it shrinks, which a warp does not."""
    heads, heights_px = view.labels()
    width, height = np.maximum(np.rint(size_of(view.picture) * scale), 1).astype(int).tolist()
    scale = np.divide((width, height), size_of(view.picture))
    return View(
        resize(view.picture, (width, height)),
        heads * scale,
        heights_px * math.sqrt(scale.prod()),
        None if view.ignored is None else resize(view.ignored, (width, height)),
    )


def _whole(photograph: Photograph, store: FrameStore) -> View:
    picture = store.still(photograph.file)
    ignored = np.zeros(picture.shape[:2], np.uint8)
    for box in photograph.ignored:
        cv2.rectangle(ignored, np.rint(box).astype(int).tolist(), 255, cv2.FILLED)
    # Labels a little outside the picture belong to people in it.
    heads = np.clip(photograph.heads, 0, np.subtract(size_of(picture), 0.01))
    return View(picture, heads, photograph.heights_px, ignored)


def _cropped(view: View, scale: float, corner: Array, side: int) -> View:
    """Cuts a square from the view as it would be at `scale`, resizing only the part it needs."""
    heads, heights_px = view.labels()
    assert view.ignored is not None
    left, top = start = np.maximum(corner / scale, 0).astype(int)
    right, bottom = np.ceil((corner + side + SPARE_PX) / scale).astype(int)
    window = np.s_[top:bottom, left:right]
    part = placed(view.picture[window], heads - start, heights_px, view.ignored[window])
    shift = np.rint(start * scale - corner)
    return _warped(_resized(part, np.full(2, scale)), np.column_stack([np.eye(2), shift]), side)


def _with_ignored_hidden(view: View) -> View:
    """Paints over the regions whose labels are incomplete, and drops the heads in them."""
    assert view.ignored is not None
    if not view.ignored.any():
        return view
    heads, heights_px = view.labels()
    picture = view.picture.copy()
    picture[view.ignored > 0] = cv2.mean(picture)[:3]
    x, y = heads.astype(int).T
    is_seen = view.ignored[y, x] == 0
    return View(picture, heads[is_seen], heights_px[is_seen])


def _crop_near(view: View, scale: float, aim: Array | None, rng: Rng, side: int) -> View:
    """Cuts a square that shows the point `aim`, or without one a square from anywhere."""
    size = np.rint(np.multiply(size_of(view.picture), scale))
    if aim is None:
        corner = rng.uniform(0, size) - side / 2
    else:
        corner = aim * scale - rng.uniform(0.05, (0.95, 0.8)) * side
    corner = np.clip(corner, np.minimum(size - side, 0), np.maximum(size - side, 0)).round()
    return _cropped(view, scale, corner, side)


class _Stills(ABC):
    """A pool of crops of stills, which are moved if a shot is to be longer."""

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        if length == 1:
            return [self._crop(rng, store, side)]
        return animate(self._crop(rng, store, side + 2 * ANIMATION.margin_px), rng, length)

    @abstractmethod
    def _crop(self, rng: Rng, store: FrameStore, side: int) -> View: ...


@dataclass(frozen=True)
class Photographs(_Stills):
    """A pool of crops that keep people's heights, and the regions to ignore."""

    photographs: Sequence[Photograph]
    zoom: tuple[float, float]
    aim_chance: float = 0.7  # that a crop is placed around somebody, and not at random
    hides_ignored: bool = False  # for a loss that cannot leave those regions out
    long_side_px: int | None = None  # `zoom` applies to this size, or else to the file's pixels

    def _crop(self, rng: Rng, store: FrameStore, side: int) -> View:
        view = _whole(self.photographs[int(rng.integers(len(self.photographs)))], store)
        scale = log_uniform(rng, *self.zoom)
        if self.long_side_px:
            scale *= self.long_side_px / max(size_of(view.picture))
        heads, _ = view.labels()
        is_aimed = len(heads) and rng.random() < self.aim_chance
        aim = heads[rng.integers(len(heads))] if is_aimed else None
        crop = _crop_near(view, scale, aim, rng, side)
        return _with_ignored_hidden(crop) if self.hides_ignored else crop


class Spot(NamedTuple):
    """A place in a picture of nobody, at which a network saw somebody."""

    file: Path
    x: float
    y: float
    scale: float  # at which it saw them


@dataclass(frozen=True)
class Spots(_Stills):
    """A pool of crops that each show a false positive, at about the size that caused it."""

    spots: Sequence[Spot]
    zoom: tuple[float, float] = (0.75, 1.33)

    def _crop(self, rng: Rng, store: FrameStore, side: int) -> View:
        file, x, y, scale = self.spots[int(rng.integers(len(self.spots)))]
        view = _whole(Photograph.of(file), store)
        return _crop_near(view, scale * log_uniform(rng, *self.zoom), np.array([x, y]), rng, side)


class Distorted(NamedTuple):
    """A view, and what was done to it."""

    view: View
    angle: float  # radians clockwise, from upright
    log_aspect: float  # the logarithm of how much wider than true its people are


@dataclass(frozen=True)
class Distortion:
    """How often, and how much, a shot is distorted."""

    turn_chance: float = 0.14
    """That it is on its side or upside down."""
    tilt_chance: float = 0.15
    """That it is tilted, as at the rim of a wide lens."""
    most_tilt: float = 0.7
    """Radians."""
    squeeze_chance: float = 0.12
    """That its pixels are far from square."""
    squeezes: tuple[float, float] = (1.3, 2.2)
    """Ratios of the sides of such pixels."""
    coarse_chance: float = 0.25
    """That it is enlarged from fewer pixels."""
    enlargements: tuple[float, float] = (1.2, 2.0)
    """By how much."""

    def draw(self, pool: Pool, rng: Rng, store: FrameStore, side: int) -> Distorted:
        """Draws from `pool` a square large enough to fill `side` pixels once it is distorted."""
        tilt = rng.uniform(-1, 1) * self.most_tilt if rng.random() < self.tilt_chance else 0.0
        turns = int(rng.integers(1, 4)) if rng.random() < self.turn_chance else 0
        squeeze = np.ones(2)
        if rng.random() < self.squeeze_chance:
            squeeze[int(rng.random() < 0.25)] /= log_uniform(rng, *self.squeezes)
        zoom = log_uniform(rng, *self.enlargements) if rng.random() < self.coarse_chance else 1
        reach = (math.cos(tilt) + abs(math.sin(tilt))) / (zoom * squeeze.min())
        (view,) = pool.draw(rng, store, 2 * math.ceil(side * reach / 2), 1)
        view = _resized(view, squeeze)
        angle = tilt + turns * math.pi / 2
        cosine, sine = math.cos(angle), math.sin(angle)
        linear = zoom * np.array([[cosine, -sine], [sine, cosine]]) * (rng.choice([-1, 1]), 1)
        shift = side / 2 - linear @ size_of(view.picture) / 2
        view = _warped(view, np.column_stack([linear, shift]), side)
        return Distorted(view, angle, math.log(squeeze[0] / squeeze[1]))


# For a ceiling camera, which has no up.
ANY_WAY_UP = Distortion(turn_chance=0.7, tilt_chance=0.8, squeeze_chance=0, coarse_chance=0.3)


@dataclass(frozen=True)
class Distorting:
    """A pool's shots, of which the single pictures are distorted."""

    scenes: Pool
    distortion: Distortion

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        if length > 1:
            return self.scenes.draw(rng, store, side, length)
        return [self.distortion.draw(self.scenes, rng, store, side).view]
