"""Drawing text in any script, and the tags that carry it on an overlay.

Matplotlib is slow to import, so it is loaded only for the first name that is not in Latin-1.
"""

import atexit
import shutil
from functools import cache, lru_cache
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock
from typing import TYPE_CHECKING

import cv2
import numpy as np

from mopn.arrays import GreyPicture, Picture

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

Colour = tuple[int, int, int]

WHITE = (255, 255, 255)
LINE_HEIGHT = 1.4  # font sizes; the baseline is one font size below the top
LATIN_FONT = "sans"  # built into OpenCV
LATIN_WEIGHT = 500  # medium, on the scale of CSS
LAST_LATIN_1 = "\xff"
POINTS_PER_INCH = 72  # at this resolution, a font's size in points is its size in pixels
SUBPIXELS = 64  # FreeType measures in this fraction of a pixel

_font_lock = Lock()  # a font holds the text that it last laid out


@cache
def _font_files() -> list[str]:
    """FiraGO for most alphabets, Noto for CJK, and last the font that Matplotlib is set to use."""
    import noto_cjk_sans_jp_regular
    import pymupdf_fonts
    from matplotlib.font_manager import FontProperties, findfont

    folder = mkdtemp(prefix="mopn-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    fira = Path(folder, "FiraGO.ttf")  # its package holds bytes, not a file
    fira.write_bytes(pymupdf_fonts.myfont("figo"))
    return [str(fira), str(noto_cjk_sans_jp_regular.FONT_PATH), findfont(FontProperties())]


@cache
def _font() -> "FT2Font":
    """One font that falls back through all the files."""
    from matplotlib.font_manager import get_font

    return get_font(_font_files())


@cache
def _drawable_code_points() -> frozenset[int]:
    from matplotlib.font_manager import get_font

    return frozenset(code for file in _font_files() for code in get_font(file).get_charmap())


def _is_latin_1(text: str) -> bool:
    """Whether OpenCV's own font will do, as it does for every number and most names."""
    return all(char <= LAST_LATIN_1 for char in text)


def undrawable(text: str) -> str:
    """The characters of `text` that no font has, each once. They are drawn as question marks."""
    return "".join(
        char
        for char in dict.fromkeys(text)
        if not _is_latin_1(char) and ord(char) not in _drawable_code_points()
    )


def _render_latin_1(text: str, font_size: int) -> GreyPicture:
    room = 2 * font_size * (len(text) + 1)
    line = np.zeros((round(LINE_HEIGHT * font_size), room), np.uint8)
    (end, _), _ = cv2.putText(
        line, text, (0, font_size), (255,), cv2.FontFace(LATIN_FONT), font_size, LATIN_WEIGHT
    )
    return line[:, : max(end, 1)].copy()


def _render_any_script(text: str, font_size: int) -> GreyPicture:
    """Render with Matplotlib, which shapes the text, orders it and picks each glyph's font."""
    text = text.translate(dict.fromkeys(map(ord, undrawable(text)), "?"))
    with _font_lock:
        font = _font()
        font.set_size(font_size, POINTS_PER_INCH)
        font.set_text(text)
        font.draw_glyphs_to_bitmap()
        glyphs = font.get_image().copy()  # cropped to the ink
        baseline = len(glyphs) - 1 - round(font.get_descent() / SUBPIXELS)
    line_height = round(LINE_HEIGHT * font_size)
    above = max(0, font_size - baseline)
    return np.pad(glyphs, [(above, line_height), (0, 0)])[:line_height]


@lru_cache(1024)
def _render(text: str, font_size: int) -> GreyPicture:
    render = _render_latin_1 if _is_latin_1(text) else _render_any_script
    return render(text, font_size)


def render_tag(words: list[str], font_size: int) -> GreyPicture:
    """Render words side by side, white on black, with `font_size` in pixels.

    Each word is cached by itself, so that a changing number does not render its name again.
    """
    margin = font_size // 4
    return np.hstack(
        [np.pad(_render(word, font_size), [(0, 0), (margin, margin)]) for word in words]
    )


def draw_tag(picture: Picture, ink: GreyPicture, corner: tuple[int, int], colour: Colour) -> None:
    """Draw a rendered tag on a plate of darkened `colour`, from its top left `corner`."""
    left, top = corner
    plate = picture[top : top + ink.shape[0], left : left + ink.shape[1]]
    if plate.size:
        words = cv2.cvtColor(ink[: plate.shape[0], : plate.shape[1]], cv2.COLOR_GRAY2RGB)
        plate[:] = cv2.add(plate // 6 + np.array(colour, np.uint8) // 2, words)
