"""Drawing a density map as a heat map, and the banner with the count and the legend.

Heat is the number of people in a *square*, a fixed share of the picture's area. The square's side
is also the unit in which everything on an overlay is sized.
"""

import math

import cv2
import numpy as np

from mopn.arrays import DensityMap, Picture, Size, size_of
from mopn.drawing.text import LATIN_FONT, WHITE

SQUARES_PER_PICTURE = 1200  # in a picture: each is 16 pixels wide at 640x480
MAX_PEOPLE_PER_SQUARE = 4  # fixed, so that a colour means the same in every frame
FAINTEST_SHADE = 18  # of 255; heat up to this is transparent
FULLEST_SHADE = 70  # of 255; heat from this on has the full opacity
MAX_OPACITY = 0.7

_SHADES = np.arange(256, dtype=np.uint8)
_COLOURS = cv2.applyColorMap(_SHADES, cv2.COLORMAP_TURBO).reshape(256, 1, 3)[..., ::-1]
_OPACITY = np.interp(_SHADES, [FAINTEST_SHADE, FULLEST_SHADE], [0, MAX_OPACITY]).reshape(256, 1, 1)
_PREMULTIPLIED_COLOURS = (_COLOURS * _OPACITY).astype(np.uint8)
_TRANSPARENCY = np.repeat(255 * (1 - _OPACITY), 3, axis=2).astype(np.uint8)


def square_side(size: Size) -> int:
    """The side of a square, in pixels, for a picture of this size."""
    return max(1, round(math.sqrt(size[0] * size[1] / SQUARES_PER_PICTURE)))


def draw_heat(picture: Picture, density: DensityMap, square_pixels: float) -> Picture:
    """A copy of `picture` with the heat blended over it. `square_pixels` is a square's area."""
    size = size_of(picture)
    people_per_square = density * (density.size * square_pixels / (size[0] * size[1]))
    # A square root, so that one distant head and a packed stand both show.
    shades = cv2.convertScaleAbs(np.sqrt(people_per_square / MAX_PEOPLE_PER_SQUARE), alpha=255)
    heat = cv2.resize(cv2.applyColorMap(shades, _PREMULTIPLIED_COLOURS), size)
    transparency = cv2.resize(cv2.applyColorMap(shades, _TRANSPARENCY), size)
    background = cv2.multiply(picture, transparency, dst=transparency, scale=1 / 255)
    return cv2.add(background, heat, dst=heat)


def legend(size: Size) -> Picture:
    """The colour bar, from the faintest heat on the left to the hottest on the right."""
    return cv2.resize(_COLOURS[FAINTEST_SHADE:].transpose(1, 0, 2).copy(), size)


def _write(picture: Picture, text: str, origin: tuple[int, int], font_size: float) -> int:
    """Write from the left end of a baseline, and return the x at which the text ends."""
    end, _ = cv2.putText(picture, text, origin, WHITE, cv2.FontFace(LATIN_FONT), round(font_size))
    return end[0]


def draw_banner(picture: Picture, count: float, square: int, problem: str | None = None) -> None:
    """Draw the count and the legend in the bottom left corner: the top is where far heads are."""
    banner = picture[-2 * square :, : 24 * square]
    banner //= 3
    baseline = round(1.4 * square)
    noun = "person" if round(count) == 1 else "people"
    text = problem.capitalize() if problem else f"{count:,.0f} {noun}"
    _write(banner, text, (square // 2, baseline), 1.2 * square)

    top = round(0.55 * square)
    left = _write(banner, "0 ", (10 * square, baseline), 0.8 * square)
    bar = banner[top : top + square, left : left + 5 * square]
    if bar.size:
        bar[:] = legend(size_of(bar))
    left = _write(
        banner,
        f" {MAX_PEOPLE_PER_SQUARE}+ people per ",
        (left + 5 * square, baseline),
        0.8 * square,
    )
    cv2.rectangle(banner, (left, top), (left + square - 1, top + square - 1), WHITE)
