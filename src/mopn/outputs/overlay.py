"""A video of the source with the density, the count and the scene drawn on it."""

from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from mopn.arrays import Picture, Size
from mopn.model.preprocessing import Sizing
from mopn.outputs.heat import draw_banner, draw_heat, square_side
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE
from mopn.video.writer import VideoWriter

if TYPE_CHECKING:
    from mopn.outputs.scene_drawing import SceneDrawing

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


class OverlayVideo:
    """It takes its shape from the first frame."""

    def __init__(
        self, path: Path, first_size: Size, rate: float | None, scene: "SceneDrawing | None" = None
    ):
        self._size, self._scene = even_size(first_size), scene
        self._writer = VideoWriter(path, self._size, rate or UNTIMED_RATE)

    def write(self, frame: Frame, reading: Reading) -> None:
        time = frame.index / UNTIMED_RATE if frame.time is None else frame.time
        self._writer.write(overlaid(frame, reading, self._size, self._scene), time)

    def close(self) -> None:
        self._writer.close()
