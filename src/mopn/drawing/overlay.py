"""Composing one frame of an overlay: the picture, its heat, the scene and the count."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from mopn.arrays import Picture, Size
from mopn.drawing.heat import (
    MAX_PEOPLE_PER_SQUARE,
    draw_banner,
    draw_heat,
    fitted_top,
    headline,
    square_side,
)
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing

OVERLAY_SIZING = Sizing(min_pixels=640 * 360, max_pixels=1920 * 1080)
MAX_SIDE = 8192  # pixels; encoders and players refuse much more


def even_size(size: Size, sizing: Sizing = OVERLAY_SIZING) -> Size:
    """`size` scaled by `sizing`, with the even sides that H.264 needs."""
    scale = min(sizing.scale(size), MAX_SIDE / max(size))
    width, height = (2 * max(1, round(side * scale / 2)) for side in size)
    return width, height


def draw_overlay(
    frame: Frame,
    reading: Reading,
    size: Size,
    scene: "SceneDrawing | None",
    top: float = MAX_PEOPLE_PER_SQUARE,
) -> Picture:
    """The frame at `size` with its reading drawn on it, letterboxed if its shape differs."""
    square = square_side(size)
    scale = min(np.divide(size, frame.size))
    # Bars come in pairs, which also absorbs the pixel lost to an even size.
    bar_width, bar_height = (
        min(int(room - scale * side), room - 1) // 2
        for room, side in zip(size, frame.size, strict=True)
    )
    picture = frame.picture((size[0] - 2 * bar_width, size[1] - 2 * bar_height))
    picture = draw_heat(picture, reading.result.density, square**2, top)
    if scene:
        scene.draw(picture, reading)
    if bar_width or bar_height:
        picture = cv2.copyMakeBorder(
            picture, bar_height, bar_height, bar_width, bar_width, cv2.BORDER_CONSTANT
        )
    draw_banner(picture, headline(reading.result), square, top)
    return picture


def draw_still(frame: Frame, reading: Reading, size: Size, scene: "SceneDrawing | None") -> Picture:
    """The overlay of a picture that stands alone, whose colour scale grows with a dense crowd."""
    return draw_overlay(frame, reading, size, scene, fitted_top(reading.result.density, size))
