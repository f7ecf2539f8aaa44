"""What happens to a frame before the network. A model file carries its own."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import BaseModel, PositiveInt

from mopn.arrays import Map, Size
from mopn.video.sizing import Sizing

LONGEST_SIDE = 4096  # a thin strip is not enlarged without end
# For training on footage of any origin. The upper limit keeps two cores at video rate.
REAL_TIME = Sizing(min_pixels=640 * 480, max_pixels=832 * 480)


def pooled(features: Sequence[Map], density: Map) -> Map:
    """The mean of each channel of the extractor's maps, over the people."""
    means = []
    for channels in (level[0] for level in features):
        people = cv2.resize(density, channels.shape[:0:-1], interpolation=cv2.INTER_AREA)
        means.append(np.einsum("chw,hw->c", channels, people / people.sum()))
    return np.concatenate(means)


class HeightRegressor(BaseModel, frozen=True):
    """A linear reading of the extractor's features: the logarithm of people's height."""

    slopes: tuple[float, ...]
    offset: float

    def stature(self, features: Sequence[Map], density: Map) -> float:
        """In the working picture's pixels."""
        return math.exp(pooled(features, density) @ self.slopes + self.offset)


class Preprocessing(BaseModel, frozen=True):
    """Levels are listed coarsest first."""

    sizing: Sizing
    level_strides: tuple[PositiveInt, PositiveInt, PositiveInt]  # pixels to a decoder cell
    flow_strides: tuple[PositiveInt, PositiveInt, PositiveInt]  # pixels to a pyramid pixel
    masks_roi: bool = False  # trained on frames blacked out beyond a data set's region of interest
    ruler: HeightRegressor | None = (
        None  # with one, each scene finds its own size in place of `sizing`
    )
    every_frame: bool = False  # the network looks at every frame, not only at key frames

    def on_every_frame(self) -> "Preprocessing":
        return self.model_copy(update={"every_frame": True})

    def working_size(self, size: Size, sizing: Sizing | None = None) -> Size:
        """Whole cells of the coarsest level, so that the density map covers the frame exactly."""
        scale = min((sizing or self.sizing).scale(size), LONGEST_SIDE / max(size))
        cell = self.level_strides[0]
        width, height = (max(1, round(side * scale / cell)) * cell for side in size)
        return width, height
