"""The range of areas to which pictures are scaled."""

import math

from pydantic import BaseModel, PositiveInt

from mopn.arrays import Size


class Sizing(BaseModel, frozen=True):
    """Pictures are scaled, keeping their shape, until their area lies in this range."""

    min_pixels: PositiveInt
    max_pixels: PositiveInt

    @classmethod
    def of(cls, pixels: float) -> "Sizing":
        """Scale every picture to exactly this area."""
        return cls(min_pixels=round(pixels), max_pixels=round(pixels))

    def scale(self, size: Size) -> float:
        """The factor by which the sides of a picture of `size` are multiplied."""
        pixels = size[0] * size[1]
        return math.sqrt(min(max(pixels, self.min_pixels), self.max_pixels) / pixels)

    def fit(self, size: Size) -> Size:
        """The size, in whole pixels, to which a picture of `size` is scaled."""
        scale = self.scale(size)
        width, height = (max(1, round(side * scale)) for side in size)
        return width, height

    def times(self, scale: float) -> "Sizing":
        """The range for pictures whose sides are `scale` times as long."""
        return Sizing(
            min_pixels=round(self.min_pixels * scale**2),
            max_pixels=round(self.max_pixels * scale**2),
        )
