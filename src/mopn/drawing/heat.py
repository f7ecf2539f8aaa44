"""The density as colour, and the banner with the count and the legend."""

import math

import cv2
import numpy as np

from mopn.arrays import Map, Picture, Size, size_of
from mopn.drawing.text import WHITE

SQUARES = 1200  # heat is people in a square of this share of the picture: 16 pixels at 640x480
HOTTEST = 4  # the scale is fixed, so that a colour means the same in every frame

_LEVELS = np.arange(256, dtype=np.uint8)
_COLOURS = cv2.applyColorMap(_LEVELS, cv2.COLORMAP_TURBO).reshape(256, 1, 3)[..., ::-1]
_OPACITY = np.interp(_LEVELS, [18, 70], [0, 0.7]).reshape(256, 1, 1)
_PAINT = (_COLOURS * _OPACITY).astype(np.uint8)
_CLEAR = np.repeat(255 * (1 - _OPACITY), 3, axis=2).astype(np.uint8)


def square_side(size: Size) -> int:
    return max(1, round(math.sqrt(size[0] * size[1] / SQUARES)))


def draw_heat(picture: Picture, density: Map, square_pixels: float) -> Picture:
    size = size_of(picture)
    people = density * (density.size * square_pixels / (size[0] * size[1]))
    # A square root, so that one distant head and a packed stand both show.
    levels = cv2.convertScaleAbs(np.sqrt(people / HOTTEST), alpha=255)
    paint, clear = (
        cv2.resize(cv2.applyColorMap(levels, table), size) for table in (_PAINT, _CLEAR)
    )
    return cv2.add(cv2.multiply(picture, clear, clear, 1 / 255), paint, paint)


def legend(size: Size) -> Picture:
    return cv2.resize(_COLOURS[18:].transpose(1, 0, 2).copy(), size)


def _write(picture: Picture, text: str, corner: tuple[int, int], height: float) -> int:
    """Returns the x at which the text ends."""
    end, _ = cv2.putText(picture, text, corner, WHITE, cv2.FontFace("sans"), round(height))
    return end[0]


def draw_banner(picture: Picture, count: float, square: int) -> None:
    """The count and the legend, in the bottom left corner: the top is where far heads are."""
    banner = picture[-2 * square :, : 24 * square]
    banner //= 3
    foot, top = round(1.4 * square), round(0.55 * square)
    _write(
        banner,
        f"{count:,.0f} {'person' if round(count) == 1 else 'people'}",
        (square // 2, foot),
        1.2 * square,
    )
    left = _write(banner, "0 ", (10 * square, foot), 0.8 * square)
    bar = banner[top : top + square, left : left + 5 * square]
    if bar.size:
        bar[:] = legend(size_of(bar))
    left = _write(banner, f" {HOTTEST}+ people per ", (left + 5 * square, foot), 0.8 * square)
    cv2.rectangle(banner, (left, top), (left + square - 1, top + square - 1), WHITE)
