"""Drawing a density map as a heat map, and the banner with the count and the legend.

Heat is the number of people in a *square*, a fixed share of the picture's area. The square's side
is also the unit in which everything on an overlay is sized.
"""

import math

import cv2
import numpy as np

from mopn.arrays import DensityMap, Picture, Size, size_of
from mopn.counting.result import Result
from mopn.drawing.text import LATIN_FONT, WHITE
from mopn.video.frame import resize

SQUARES_PER_PICTURE = 1200  # in a picture: each is 16 pixels wide at 640x480
MAX_PEOPLE_PER_SQUARE = 20  # fixed, so that a colour means the same in every frame of a video
HIGHER_TOPS = (50, 100, 200, 500, 1000)  # for a single picture whose crowd is denser than that
MAX_SHARE_OVER_TOP = 0.02  # of the crowd's area, in a single picture
CROWD_PEOPLE_PER_SQUARE = 0.5  # from which a place is part of that area
SMOOTHING_SQUARES = 0.3  # a Gaussian's sigma; without it, each sharp head has the hottest colour
GAMMA = 1 / 3  # under 1, so that one distant head and a packed stand both show
FAINTEST_SHADE = 26  # of 255; heat up to this is transparent
FULLEST_SHADE = 60  # of 255; heat from this on has the full opacity
MAX_OPACITY = 0.6

_SHADES = np.arange(256, dtype=np.uint8)
_COLOURS = cv2.applyColorMap(_SHADES, cv2.COLORMAP_TURBO).reshape(256, 1, 3)[..., ::-1]
_OPACITY = np.interp(_SHADES, [FAINTEST_SHADE, FULLEST_SHADE], [0, MAX_OPACITY]).reshape(256, 1, 1)
_PREMULTIPLIED_COLOURS = (_COLOURS * _OPACITY).astype(np.uint8)
_TRANSPARENCY = np.repeat(255 * (1 - _OPACITY), 3, axis=2).astype(np.uint8)


def square_side(size: Size) -> int:
    """The side of a square, in pixels, for a picture of this size."""
    return max(1, round(math.sqrt(size[0] * size[1] / SQUARES_PER_PICTURE)))


def _people_per_square(density: DensityMap, size: Size, square_pixels: float) -> DensityMap:
    """The people in a square around each cell."""
    cells = np.divide(size_of(density), size) * math.sqrt(square_pixels)  # along a square's sides
    sigma_x, sigma_y = SMOOTHING_SQUARES * cells
    return cv2.GaussianBlur(density, (0, 0), sigma_x, sigmaY=sigma_y) * float(cells.prod())


def fitted_top(density: DensityMap, size: Size) -> float:
    """The people in a square that get the hottest colour: the usual, unless many would have it."""
    people = _people_per_square(density, size, square_side(size) ** 2)
    most_over_top = MAX_SHARE_OVER_TOP * np.count_nonzero(people > CROWD_PEOPLE_PER_SQUARE)
    for top in (MAX_PEOPLE_PER_SQUARE, *HIGHER_TOPS):
        if np.count_nonzero(people > top) <= most_over_top:
            break
    return top


def draw_heat(
    picture: Picture, density: DensityMap, square_pixels: float, top: float = MAX_PEOPLE_PER_SQUARE
) -> Picture:
    """A copy of `picture` with the heat blended over it.

    `square_pixels` is a square's area, and `top` the people in one that get the hottest colour.
    """
    size = size_of(picture)
    shares_of_top = _people_per_square(density, size, square_pixels) / top
    shades = cv2.convertScaleAbs(cv2.pow(shares_of_top, GAMMA), alpha=255)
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


def headline(result: Result) -> str:
    """What every picture says of its count."""
    if result.problem:
        return result.problem.capitalize()
    return f"{result.count:,.0f} {'person' if round(result.count) == 1 else 'people'}"


def draw_banner(picture: Picture, text: str, square: int, top: float) -> None:
    """Draw text and the legend in the bottom left corner: the top is where far heads are.

    The banner grows with the text, and shrinks to fit a narrow picture, all but its square.
    """
    strip = np.zeros((2 * square, (len(text) + 20) * square, 3), np.uint8)
    baseline, bar_top = round(1.4 * square), round(0.55 * square)
    end = _write(strip, text, (square // 2, baseline), 1.2 * square)
    left = _write(strip, "0 ", (max(10 * square, end + square), baseline), 0.8 * square)
    strip[bar_top : bar_top + square, left : left + 5 * square] = legend((5 * square, square))
    end = _write(strip, f" {top:g}+ people per ", (left + 5 * square, baseline), 0.8 * square)

    room = max(1, picture.shape[1] - 2 * square)
    words = strip[:, :end] if end <= room else resize(strip[:, :end], (room, len(strip)))
    ink = np.pad(words, [(0, 0), (0, 3 * square // 2), (0, 0)])
    left = words.shape[1]
    cv2.rectangle(ink, (left, bar_top), (left + square - 1, bar_top + square - 1), WHITE)
    banner = picture[-len(ink) :, : ink.shape[1]]
    banner[:] = np.maximum(banner // 3, ink[: len(banner), : banner.shape[1]])
