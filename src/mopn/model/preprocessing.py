"""What happens to a frame before the network. A model file carries its own."""

import math

from pydantic import BaseModel, PositiveInt

from mopn.arrays import Size


class Sizing(BaseModel, frozen=True):
    """Pictures are scaled, keeping their shape, until their area lies in this range."""

    min_pixels: PositiveInt
    max_pixels: PositiveInt

    def scale(self, size: Size) -> float:
        pixels = size[0] * size[1]
        return math.sqrt(min(max(pixels, self.min_pixels), self.max_pixels) / pixels)

    def times(self, scale: float) -> "Sizing":
        return Sizing(
            min_pixels=round(self.min_pixels * scale**2),
            max_pixels=round(self.max_pixels * scale**2),
        )


# For footage of any origin. The upper limit keeps two cores at video rate.
REAL_TIME = Sizing(min_pixels=640 * 480, max_pixels=832 * 480)


class Preprocessing(BaseModel, frozen=True):
    """Levels are listed coarsest first."""

    sizing: Sizing
    level_strides: tuple[PositiveInt, PositiveInt, PositiveInt]  # pixels to a decoder cell
    flow_strides: tuple[PositiveInt, PositiveInt, PositiveInt]  # pixels to a pyramid pixel
    masks_roi: bool = False  # trained on frames blacked out beyond a data set's region of interest

    def working_size(self, size: Size) -> Size:
        """Whole cells of the coarsest level, so that the density map covers the frame exactly."""
        scale, cell = self.sizing.scale(size), self.level_strides[0]
        width, height = (max(1, round(side * scale / cell)) * cell for side in size)
        return width, height
