"""A video of the source with the density, the count and the scene drawn on it."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from mopn.arrays import Picture, Size
from mopn.drawing.heat import draw_banner, draw_heat, square_side
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing

SIZING = Sizing(min_pixels=640 * 360, max_pixels=1920 * 1080)


def even_size(size: Size, sizing: Sizing = SIZING) -> Size:
    width, height = (2 * max(1, round(side * sizing.scale(size) / 2)) for side in size)
    return width, height


def overlaid(frame: Frame, reading: Reading, size: Size, scene: "SceneDrawing | None") -> Picture:
    """A frame of another shape than `size` gets black bars."""
    square, scale = square_side(size), min(np.divide(size, frame.size))
    # Bars come in pairs, which also absorbs the pixel lost to an even size.
    across, down = (
        min(int(room - scale * side), room - 1) // 2
        for room, side in zip(size, frame.size, strict=True)
    )
    picture = frame.picture((size[0] - 2 * across, size[1] - 2 * down))
    picture = draw_heat(picture, reading.result.density, square**2)
    if scene:
        scene.draw(picture, reading)
    if across or down:
        picture = cv2.copyMakeBorder(picture, down, down, across, across, cv2.BORDER_CONSTANT)
    draw_banner(picture, reading.result.count, square)
    return picture
