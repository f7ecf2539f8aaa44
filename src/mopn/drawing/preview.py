"""One frame with a scene on it, and rulers by which to read off coordinates."""

from pathlib import Path

import cv2
from PIL import Image

from mopn.arrays import Picture, size_of
from mopn.drawing.overlay import even_size, overlaid
from mopn.drawing.shapes import SceneDrawing
from mopn.drawing.text import WHITE
from mopn.files import replacing
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

SIZING = Sizing(min_pixels=1280 * 720, max_pixels=1920 * 1080)
MARGIN = 48
PITCHES = [factor * 10**power for power in range(-3, 9) for factor in (1, 2, 5)]
MOST_TICKS = 20


def _with_rulers(picture: Picture, extent: tuple[float, float]) -> Picture:
    pitch = next(each for each in PITCHES if max(extent) / each <= MOST_TICKS)
    page = cv2.copyMakeBorder(picture, MARGIN // 2, 0, MARGIN, 0, cv2.BORDER_CONSTANT)
    (width, height), font = size_of(picture), cv2.FontFace("sans")
    for tick in range(MOST_TICKS + 1):
        x = MARGIN + round(tick * pitch * width / extent[0])
        y = MARGIN // 2 + round(tick * pitch * height / extent[1])
        cv2.line(page, (x, 4), (x, MARGIN // 2 + 6), WHITE)
        cv2.line(page, (4, y), (MARGIN + 6, y), WHITE)
        for corner in ((x + 4, 17), (4, y + 17)):
            cv2.putText(page, f"{tick * pitch:g}", corner, WHITE, font, 14)
    return page


def write_preview(
    frame: Frame,
    reading: Reading,
    scene: SceneDrawing | None,
    extent: tuple[float, float],
    path: Path,
) -> None:
    page = _with_rulers(overlaid(frame, reading, even_size(frame.size, SIZING), scene), extent)
    with replacing(path) as partial:
        Image.fromarray(page).save(partial, Image.registered_extensions()[path.suffix.lower()])
