"""Writing a preview: one frame with its scene, and rulers by which to read off coordinates."""

from pathlib import Path

import cv2

from mopn.arrays import Picture, size_of
from mopn.drawing.overlay import draw_still, even_size
from mopn.drawing.shapes import SceneDrawing
from mopn.drawing.text import LATIN_FONT, WHITE
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.images import write_image
from mopn.video.sizing import Sizing

PREVIEW_SIZING = Sizing(min_pixels=1280 * 720, max_pixels=1920 * 1080)
LEFT_MARGIN = 48  # pixels
TOP_MARGIN = 24  # pixels
FONT_SIZE = 14  # pixels
MAX_TICKS = 20  # on the longer ruler
TICK_SPACINGS = [factor * 10**power for power in range(-3, 9) for factor in (1, 2, 5)]


def _with_rulers(picture: Picture, extent: tuple[float, float]) -> Picture:
    """Add rulers above and to the left, on which the picture measures `extent`."""
    spacing = next(each for each in TICK_SPACINGS if max(extent) / each <= MAX_TICKS)
    page = cv2.copyMakeBorder(picture, TOP_MARGIN, 0, LEFT_MARGIN, 0, cv2.BORDER_CONSTANT)
    width, height = size_of(picture)
    font = cv2.FontFace(LATIN_FONT)
    for tick in range(MAX_TICKS + 1):
        x = LEFT_MARGIN + round(tick * spacing * width / extent[0])
        y = TOP_MARGIN + round(tick * spacing * height / extent[1])
        cv2.line(page, (x, 4), (x, TOP_MARGIN + 6), WHITE)
        cv2.line(page, (4, y), (LEFT_MARGIN + 6, y), WHITE)
        for origin in ((x + 4, 17), (4, y + 17)):
            cv2.putText(page, f"{tick * spacing:g}", origin, WHITE, font, FONT_SIZE)
    return page


def write_preview(
    frame: Frame,
    reading: Reading,
    scene: SceneDrawing | None,
    extent: tuple[float, float],
    path: Path,
) -> None:
    """Save the overlaid frame as an image. `extent` is its size in the scene's coordinates."""
    size = even_size(frame.size, PREVIEW_SIZING)
    page = _with_rulers(draw_still(frame, reading, size, scene), extent)
    write_image(page, path)
