"""The frame that every source yields, and the limits on its size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2

from mopn.arrays import GreyPicture, Picture, Size, size_of

# A small file can state a picture size that fills all memory.
MAX_VIDEO_PIXELS = 40_000_000  # 8K is 35 million
MAX_IMAGE_PIXELS = 120_000_000


def over_limit(limit: int, size: Size | None = None) -> str:
    """The reason, for a message, why a picture of more than `limit` pixels is not read."""
    stated = f", {size[0]}x{size[1]}," if size else ""
    return f"its picture size{stated} is over the limit of {limit // 10**6} megapixels"


def resize(picture: Picture, size: Size) -> Picture:
    """Resize by area when shrinking, and linearly otherwise. At the same size, it is no copy."""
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
    grey: Callable[[Size], GreyPicture]

    def __call__(self, size: Size) -> Picture:
        return self.picture(size)


@dataclass(frozen=True)
class Frame:
    """One picture of a source, with its position in that source."""

    size: Size  # as a player shows it: upright, with square pixels
    # Pixels are made on request, at the size asked for, so a 4K frame is never RGB at full size.
    picture: Callable[[Size], Picture]
    index: int = 0  # from 0; frames that were lost or skipped count too
    time: float | None = None  # seconds since the source's first frame
    file: str | None = None  # its name, if the frame is an image file

    @classmethod
    def of(cls, picture: Picture, index: int = 0, time: float | None = None) -> "Frame":
        """A frame of a picture that is already in memory."""
        return cls(size_of(picture), partial(resize, picture), index, time)

    @property
    def may_be_photograph(self) -> bool:
        """Whether it is an image file or has no time, and so may be unrelated to the last frame."""
        return self.file is not None or self.time is None

    def grey(self, size: Size) -> GreyPicture:
        """Luma from 0 to 255, as contiguous uint8 (height, width)."""
        if isinstance(self.picture, WithGrey):
            return self.picture.grey(size)
        return cv2.cvtColor(self.picture(size), cv2.COLOR_RGB2GRAY)
