"""One picture of a source, and where it stands in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2

from mopn.arrays import Picture, Size, size_of


def resize(picture: Picture, size: Size) -> Picture:
    if size == size_of(picture):
        return picture
    shrinking = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(
        picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    )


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
