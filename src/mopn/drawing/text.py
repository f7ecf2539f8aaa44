"""Names in any script, drawn on pictures."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from mopn.arrays import Map, Picture

Colour = tuple[int, int, int]
WHITE = (255, 255, 255)
BUILT_IN = "sans"


@cache
def _unpacked() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="mopn-")


@cache
def _packaged_fonts() -> list[str]:
    """FiraGO has most alphabets, and Noto has Chinese, Japanese and Korean."""
    import noto_cjk_sans_jp_regular
    import pymupdf_fonts

    fira = Path(_unpacked().name, "fira.ttf")  # OpenCV reads fonts only from files
    fira.write_bytes(pymupdf_fonts.myfont("figo"))
    return [str(fira), str(noto_cjk_sans_jp_regular.FONT_PATH)]


@cache
def _characters(font: str) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with TTFont(font, fontNumber=0, lazy=True) as opened:
        return frozenset(opened.getBestCmap() or ())


def _installed_fonts(text: str) -> Iterator[str]:
    if program := shutil.which("fc-list"):
        wanted = f":outline=true:color=false:charset={' '.join(f'{ord(char):x}' for char in text)}"
        listing = subprocess.run(
            [program, "-f", "%{file}\n", wanted], capture_output=True, text=True
        )
        yield from sorted(
            name for name in listing.stdout.splitlines() if name.endswith(("tf", "ttc"))
        )


def font_for(text: str) -> str | None:
    """A font that has every character."""
    if all(char.isascii() or char == "²" for char in text):
        return BUILT_IN
    for font in _packaged_fonts():
        if _characters(font).issuperset(map(ord, text)):
            return font
    return next(_installed_fonts(text), None)


def undrawable(text: str) -> str:
    return "".join(dict.fromkeys(char for char in text if not font_for(char)))


_face = cache(cv2.FontFace)


@lru_cache(1024)
def _ink(text: str, height: int) -> Map:
    """Whole, if one font has it all, so that joined and right-to-left scripts are shaped."""
    whole = font_for(text)
    runs = [(whole, text)] if whole else groupby(text, font_for)
    page, left = np.zeros((round(1.4 * height), 2 * height * (len(text) + 1)), np.uint8), 0
    for font, characters in runs:
        (left, _), _ = cv2.putText(
            page, "".join(characters), (left, height), (255,), _face(font or BUILT_IN), height, 500
        )
    return page[:, : max(left, 1)].copy()


def tag_ink(words: list[str], height: int) -> Map:
    """Each word is drawn apart, so that a changing number does not draw its name again."""
    return np.hstack([np.pad(_ink(word, height), [(0, 0), (height // 4,) * 2]) for word in words])


def draw_tag(picture: Picture, ink: Map, corner: tuple[int, int], colour: Colour) -> None:
    """White words on a plate of a darkened colour."""
    left, top = corner
    plate = picture[top : top + ink.shape[0], left : left + ink.shape[1]]
    if plate.size:
        words = cv2.cvtColor(ink[: plate.shape[0], : plate.shape[1]], cv2.COLOR_GRAY2RGB)
        plate[:] = cv2.add(plate // 6 + np.array(colour, np.uint8) // 2, words)
