"""The arrays that every layer passes around."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]  # width, height
Picture = NDArray[Any]  # uint8 (height, width, 3), RGB
Points = NDArray[Any]  # float (n, 2): x, y in pixels from the picture's top left corner
GreyPicture = NDArray[Any]  # uint8 (height, width)
DensityMap = NDArray[Any]  # float32 (rows, columns): people in each cell
FlowField = NDArray[Any]  # float32 (rows, columns, 2): a displacement x, y for each cell
FeatureMap = NDArray[Any]  # float32 (1, channels, rows, columns), from inside a network
Mask = NDArray[Any]  # true, or above 0, where something applies
Homography = NDArray[Any]  # float (3, 3), from one plane to another
Array = NDArray[Any]  # any other table of numbers; its user states the axes


def size_of(picture: Picture) -> Size:
    return picture.shape[1], picture.shape[0]


def same_shape(size: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether one is the other scaled, allowing for sizes such as 1920x1088 and 854x480."""
    return abs(size[0] * other[1] - size[1] * other[0]) < 0.02 * size[0] * other[1]


def within(points: Points, size: Size) -> Points:
    return points[((points >= 0) & (points < size)).all(axis=1)]


@lru_cache(16)
def pixel_grid(size: Size) -> Array:
    """Each pixel's own x and y, to which a displacement is added for `cv2.remap`. Shared."""
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))


def as_points(values: object) -> Points:
    return np.asarray(values, dtype=np.float32).reshape(-1, 2)
