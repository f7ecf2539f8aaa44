"""One picture of a source, and where it stands in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2

from mopn.arrays import Map, Picture, Size, size_of


def resize(picture: Picture, size: Size) -> Picture:
    if size == size_of(picture):
        return picture
    shrinking = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(
        picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    )


@dataclass(frozen=True)
class WithGrey:
    """A `Frame.picture` that has a cheaper way to grey than through RGB.

    The two are one value, so that replacing a frame's picture never leaves it the old grey.
    """

    picture: Callable[[Size], Picture]
    grey: Callable[[Size], Map]

    def __call__(self, size: Size) -> Picture:
        return self.picture(size)


@dataclass(frozen=True)
class Frame:
    size: Size  # as a player shows it: upright, with square pixels
    # Pixels are made on request, at the size asked for, so a 4K frame is never RGB at full size.
    picture: Callable[[Size], Picture]
    index: int = 0
    time: float | None = None
    file: str | None = None

    @classmethod
    def of(cls, picture: Picture, index: int = 0, time: float | None = None) -> "Frame":
        return cls(size_of(picture), partial(resize, picture), index, time)

    def grey(self, size: Size) -> Map:
        """Luma from 0 to 255, as contiguous uint8 (height, width)."""
        if isinstance(self.picture, WithGrey):
            return self.picture.grey(size)
        return cv2.cvtColor(self.picture(size), cv2.COLOR_RGB2GRAY)
