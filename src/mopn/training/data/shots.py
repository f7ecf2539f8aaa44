"""A shot is a short run of square crops with their heads. This cuts, moves and mirrors them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Array, Mask, Picture, Points, pixel_places, size_of
from mopn.video.frame import resize

Rng = np.random.Generator

MOVING_MARGIN = 32  # pixels beyond the crop, from which a moved still can draw
FIELD_CELL = 56  # pixels over which a random field changes direction: about a walker's size


@dataclass(frozen=True)
class View:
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
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def placed(
    picture: Picture, heads: Points, heights_px: Array | None = None, ignored: Mask | None = None
) -> View:
    """Makes a view with only those of the heads that are in the picture."""
    is_in = ((heads >= 0) & (heads < size_of(picture))).all(axis=1)
    return View(picture, heads[is_in], None if heights_px is None else heights_px[is_in], ignored)


def cut(shot: Shot, rng: Rng, side: int, scale: Points) -> Shot:
    """One random window of every view, at `scale` (x, y). A smaller picture lies on black."""
    whole = np.array(size_of(shot[0].picture))
    window = np.clip(np.round(side / scale), 1, whole).astype(int)
    # Drawn from beyond the edges and pushed back, or heads at the edges would seldom be seen.
    corner = np.clip(
        rng.integers(-window // 4, whole - window + window // 4 + 1), 0, whole - window
    )
    width, height = np.where(
        window < whole, side, np.clip(np.round(window * scale), 1, side)
    ).astype(int)
    left, top = rng.integers(side - width + 1), rng.integers(side - height + 1)
    (x, y), (right, bottom) = corner, corner + window

    def cut_view(view: View) -> View:
        canvas = np.zeros((side, side, 3), np.uint8)
        part = resize(view.picture[y:bottom, x:right], (width, height))
        canvas[top : top + height, left : left + width] = part
        if view.heads is None:
            return View(canvas, None)
        # Labels a little outside the picture belong to people in it.
        heads = np.clip(view.heads, 0, whole - 0.01)
        return placed(canvas, (heads - corner) * (width, height) / window + (left, top))

    return [cut_view(view) for view in shot]


def _mirrored_patch(view: View, rng: Rng) -> View:
    side = len(view.picture)
    extent = rng.integers(side // 4, side, 2)
    corner = rng.integers(0, side - extent)
    (left, top), (right, bottom) = corner, corner + extent
    picture = view.picture.copy()
    picture[top:bottom, left:right] = view.picture[top:bottom, left:right][:, ::-1]
    assert view.heads is not None
    heads = view.heads.copy()
    in_patch = ((heads >= corner) & (heads < corner + extent)).all(axis=1)
    heads[in_patch, 0] = left + right - heads[in_patch, 0]
    return View(picture, heads)


def animate(still: View, rng: Rng, length: int) -> Shot:
    """Move a still by a smooth random field that carries its heads along. It loses its margin.

    In some shots a patch also changes abruptly, as when people come and go between distant frames,
    so that the network learns when to let go of the past.
    """
    side = len(still.picture) - 2 * MOVING_MARGIN
    knots = side // FIELD_CELL + 2
    swirl = rng.normal(0, log_uniform(rng, 0.3, 12 / length), (knots, knots, 2))
    drift = rng.normal(0, log_uniform(rng, 0.1, 16 / length), 2)
    field = cv2.resize(
        (swirl + drift).astype(np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )
    places = pixel_places((side, side)) + MOVING_MARGIN
    unsettled = rng.random() < 0.3
    shot = []
    for moment in np.arange(length, dtype=np.float32) - (length - 1) / 2:
        if unsettled and rng.random() < 0.6:
            still = _mirrored_patch(still, rng)
        picture = cv2.remap(still.picture, places - moment * field, None, cv2.INTER_CUBIC)
        assert still.heads is not None
        heads = start = still.heads - MOVING_MARGIN
        # A head shows at the place p for which p - moment * field(p) is its start.
        for _ in range(6):
            x, y = np.clip(heads.astype(int), 0, side - 1).T
            heads = start + moment * field[y, x]
        shot.append(placed(picture, heads))
    return shot


def mirrored(view: View) -> View:
    heads = None if view.heads is None else view.heads * (-1, 1) + (view.picture.shape[1], 0)
    return View(cv2.flip(view.picture, 1), heads)
