"""Shots, which are short runs of labelled square crops, and how they are cut and moved."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mopn.arrays import Array, FlowField, Mask, Picture, Points, pixel_grid, size_of
from mopn.video.frame import resize

Rng = np.random.Generator


@dataclass(frozen=True)
class AnimationSettings:
    """How a still is moved to imitate video."""

    margin_px: int = 32
    """The border beyond the crop, from which the moved picture can draw."""
    knot_spacing_px: int = 56
    """The distance over which the motion changes direction: about a person's size."""
    min_swirl_px: float = 0.3
    """The least deviation of the local motion, in one frame."""
    max_swirl_px: float = 12
    """The greatest deviation of the local motion, over the whole shot."""
    min_drift_px: float = 0.1
    """The least deviation of the whole picture's motion, in one frame."""
    max_drift_px: float = 16
    """The greatest deviation of the whole picture's motion, over the whole shot."""
    abrupt_shot_chance: float = 0.3
    """The share of shots in which patches also change abruptly."""
    abrupt_frame_chance: float = 0.6
    """In such a shot, the share of frames in which one does."""
    head_iterations: int = 6
    """Steps of the search for each head's new place. More places it more exactly."""


ANIMATION = AnimationSettings()


@dataclass(frozen=True)
class View:
    """One picture of a shot, with its labels."""

    picture: Picture
    heads: Points | None  # None where the frame is not labelled
    heights_px: Array | None = None  # of each head's owner; NaN or None where not known
    ignored: Mask | None = None  # uint8, of the picture's size: where the labels are incomplete

    def labels(self) -> tuple[Points, Array]:
        """The heads of a labelled view, and a height or NaN for each."""
        assert self.heads is not None
        unknown = np.full(len(self.heads), np.nan)
        return self.heads, unknown if self.heights_px is None else self.heights_px


Shot = list[View]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    """Draws a number whose logarithm is uniform, as suits a size or a factor."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def placed(
    picture: Picture, heads: Points, heights_px: Array | None = None, ignored: Mask | None = None
) -> View:
    """Makes a view with only those of the heads that are in the picture."""
    is_in = ((heads >= 0) & (heads < size_of(picture))).all(axis=1)
    return View(picture, heads[is_in], None if heights_px is None else heights_px[is_in], ignored)


def random_crop(shot: Shot, rng: Rng, side: int, scale: Points) -> Shot:
    """Cuts one random window from every view, at `scale` (x, y). A small picture lies on black."""
    whole = np.array(size_of(shot[0].picture))
    window = np.clip(np.round(side / scale), 1, whole).astype(int)
    # Drawn from beyond the edges and pushed back, or heads at the edges would seldom be seen.
    corner = rng.integers(-window // 4, whole - window + window // 4 + 1)
    corner = np.clip(corner, 0, whole - window)
    scaled_window = np.clip(np.round(window * scale), 1, side)
    width, height = np.where(window < whole, side, scaled_window).astype(int)
    left = rng.integers(side - width + 1)
    top = rng.integers(side - height + 1)
    x, y = corner
    right, bottom = corner + window

    def crop(view: View) -> View:
        canvas = np.zeros((side, side, 3), np.uint8)
        part = resize(view.picture[y:bottom, x:right], (width, height))
        canvas[top : top + height, left : left + width] = part
        if view.heads is None:
            return View(canvas, None)
        # Labels a little outside the picture belong to people in it.
        heads = np.clip(view.heads, 0, whole - 0.01)
        return placed(canvas, (heads - corner) * (width, height) / window + (left, top))

    return [crop(view) for view in shot]


def _mirror_patch(view: View, rng: Rng) -> View:
    """Flips a random rectangle of the view, with its heads."""
    side = len(view.picture)
    extent = rng.integers(side // 4, side, 2)
    corner = rng.integers(0, side - extent)
    left, top = corner
    right, bottom = corner + extent
    picture = view.picture.copy()
    picture[top:bottom, left:right] = view.picture[top:bottom, left:right][:, ::-1]
    assert view.heads is not None
    heads = view.heads.copy()
    in_patch = ((heads >= corner) & (heads < corner + extent)).all(axis=1)
    heads[in_patch, 0] = left + right - heads[in_patch, 0]
    return replace(view, picture=picture, heads=heads)


def _random_flow(rng: Rng, side: int, length: int) -> FlowField:
    """Draws a smooth field of motion, in pixels a frame, for a shot of `length` frames."""
    knots = side // ANIMATION.knot_spacing_px + 2
    swirl_px = log_uniform(rng, ANIMATION.min_swirl_px, ANIMATION.max_swirl_px / length)
    swirl = rng.normal(0, swirl_px, (knots, knots, 2))
    drift_px = log_uniform(rng, ANIMATION.min_drift_px, ANIMATION.max_drift_px / length)
    drift = rng.normal(0, drift_px, 2)
    at_knots = (swirl + drift).astype(np.float32)
    return cv2.resize(at_knots, (side, side), interpolation=cv2.INTER_CUBIC)


def animate(still: View, rng: Rng, length: int) -> Shot:
    """Moves a still by a smooth random field that carries its heads along. It loses its margin.

    In some shots a patch also changes abruptly, as when people come and go between distant frames,
    so that the network learns when to let go of the past.
    """
    side = len(still.picture) - 2 * ANIMATION.margin_px
    flow = _random_flow(rng, side, length)
    places = pixel_grid((side, side)) + ANIMATION.margin_px
    is_abrupt = rng.random() < ANIMATION.abrupt_shot_chance
    shot = []
    for time in np.arange(length, dtype=np.float32) - (length - 1) / 2:
        if is_abrupt and rng.random() < ANIMATION.abrupt_frame_chance:
            still = _mirror_patch(still, rng)
        picture = cv2.remap(still.picture, places - time * flow, None, cv2.INTER_CUBIC)
        assert still.heads is not None
        heads = origins = still.heads - ANIMATION.margin_px
        # A head shows at the place p for which p - time * flow(p) is its origin.
        for _ in range(ANIMATION.head_iterations):
            x, y = np.clip(heads.astype(int), 0, side - 1).T
            heads = origins + time * flow[y, x]
        shot.append(placed(picture, heads, still.heights_px))
    return shot


def mirrored(view: View) -> View:
    """Flips the picture and its heads, left to right."""
    heads = None if view.heads is None else view.heads * (-1, 1) + (view.picture.shape[1], 0)
    return View(cv2.flip(view.picture, 1), heads, view.heights_px)
