"""A video of the source with the density, the count and the scene drawn on it."""

from pathlib import Path
from typing import TYPE_CHECKING

from mopn.arrays import Size
from mopn.drawing.overlay import draw_overlay, even_size
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE
from mopn.video.writer import VideoWriter

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing


class OverlayVideo:
    """Encodes each frame with its overlay, at a size that follows from the first frame's."""

    def __init__(
        self, path: Path, first_size: Size, rate: float | None, scene: "SceneDrawing | None" = None
    ):
        self._size = even_size(first_size)
        self._scene = scene
        self._writer = VideoWriter(path, self._size, rate or UNTIMED_RATE)

    def write(self, frame: Frame, reading: Reading) -> None:
        time = frame.index / UNTIMED_RATE if frame.time is None else frame.time
        self._writer.write(draw_overlay(frame, reading, self._size, self._scene), time)

    def close(self) -> None:
        self._writer.close()
