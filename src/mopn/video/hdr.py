"""HDR pictures as an ordinary screen shows them.

The curves are those of ITU-R BT.2100. FFmpeg's own conversion takes seconds to set up.
"""

from functools import cache

import cv2
import numpy as np

from mopn.arrays import Map, Picture

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer curves
WHITE_NITS = 203  # paper white; what is brighter is a highlight
HEADROOM, KNEE = 8, 0.8  # in units of paper white: the brightest light kept, and where it is bent
GAMMA = 2.4
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def _nits(signal: Map, curve: int) -> Map:
    if curve == PQ:
        root = signal ** (1 / 78.84375)
        return 1e4 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.277395
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1e3 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2


@cache
def _tables(curve: int) -> tuple[Map, Map]:
    """From the signal to 16 bits of linear light, and from those to the screen's 8 bits."""
    share = _nits(np.linspace(0, 1, 256), curve) / (WHITE_NITS * HEADROOM)
    light = np.linspace(0, HEADROOM, 2**16)
    over = np.maximum(light - KNEE, 0)
    bent = np.minimum(light, KNEE) + (1 - KNEE) * over / (over + 1 - KNEE)
    return (
        np.rint(share.clip(0, 1) * (2**16 - 1)).astype(np.uint16),
        np.rint(255 * bent ** (1 / GAMMA)).astype(np.uint8),
    )


def tone_mapped(picture: Picture, curve: int) -> Picture:
    to_light, to_screen = _tables(curve)
    return cv2.LUT(cv2.transform(cv2.LUT(picture, to_light), BT2020_TO_BT709), to_screen)
