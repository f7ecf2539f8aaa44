"""A result or a reading as a picture, for programs and notebooks."""

import io
from dataclasses import replace
from typing import get_args

import numpy as np
from PIL import Image

from mopn.counting.result import Result
from mopn.drawing.options import Privacy
from mopn.drawing.overlay import draw_still
from mopn.drawing.privacy import PrivacyFilter
from mopn.errors import UsageError
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing

PLOT_SIZING = Sizing(min_pixels=1, max_pixels=1920 * 1080)
NOTEBOOK_SIZING = Sizing.of(800 * 500)
NO_PICTURE = Frame.of(np.zeros((1, 1, 3), np.uint8))


def plot(shown: Result | Reading, privacy: Privacy, sizing: Sizing = PLOT_SIZING) -> Image.Image:
    """Draws the heat and the count, and a reading's scene. Without a snapshot, on black."""
    if privacy not in get_args(Privacy):
        raise UsageError(f"privacy must be one of {', '.join(get_args(Privacy))}, not {privacy!r}")
    reading = shown if isinstance(shown, Reading) else Reading(shown)
    result = reading.result
    scene = None
    if reading.geometry:
        from mopn.drawing.shapes import SceneDrawing  # its libraries would slow a plain start

        scene = SceneDrawing(reading.geometry)
    frame = replace(result.snapshot.frame() or NO_PICTURE, size=result.size)
    frame = PrivacyFilter(privacy).apply(frame, result)
    return Image.fromarray(draw_still(frame, reading, sizing.fit(result.size), scene))


def notebook_png(shown: Result | Reading) -> bytes:
    file = io.BytesIO()
    plot(shown, "off", NOTEBOOK_SIZING).save(file, "PNG")
    return file.getvalue()
