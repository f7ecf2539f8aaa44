"""Converting a decoded picture to what a player shows: upright, deinterlaced, tone-mapped RGB.

The picture is scaled down first, so that the other steps are cheap.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from threading import local
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from mopn.arrays import Array, GreyPicture, Picture, Size
from mopn.video.frame import Frame, WithGrey

# FFmpeg's numbers for the two HDR transfer curves.
PQ = 16
HLG = 18
WHITE_NITS = 203  # paper white; what is brighter is a highlight
HEADROOM = 8  # in units of paper white: the brightest light that is kept
KNEE = 0.8  # in units of paper white: light above this is compressed
GAMMA = 2.4  # of an ordinary screen
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def _nits(signal: Array, curve: int) -> Array:
    """The light that a signal from 0 to 1 stands for, by the curves of ITU-R BT.2100."""
    if curve == PQ:
        root = signal ** (1 / 78.84375)
        return 1e4 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.277395
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return 1e3 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2


@cache
def _tone_tables(curve: int) -> tuple[Array, Array]:
    """Look-up tables from the signal to 16 bits of linear light, and from that to 8-bit SDR."""
    share = _nits(np.linspace(0, 1, 256), curve) / (WHITE_NITS * HEADROOM)
    light = np.linspace(0, HEADROOM, 2**16)
    over = np.maximum(light - KNEE, 0)
    compressed = np.minimum(light, KNEE) + (1 - KNEE) * over / (over + 1 - KNEE)
    return (
        np.rint(share.clip(0, 1) * (2**16 - 1)).astype(np.uint16),
        np.rint(255 * compressed ** (1 / GAMMA)).astype(np.uint8),
    )


def _tone_mapped(picture: Picture, curve: int) -> Picture:
    """An HDR picture as an ordinary screen shows it. FFmpeg's own way takes seconds to set up."""
    to_light, to_screen = _tone_tables(curve)
    return cv2.LUT(cv2.transform(cv2.LUT(picture, to_light), BT2020_TO_BT709), to_screen)


class _Scalers(local):
    """Each thread's cache of scalers, which are costly to set up and not safe to share."""

    def __init__(self) -> None:
        # The arguments are only the key of the cache.
        self.get: Callable[..., VideoReformatter] = lru_cache(12)(lambda *_: VideoReformatter())


_scalers = _Scalers()


def _converted(decoded: av.VideoFrame, size: Size, pixel_format: str) -> av.VideoFrame:
    return _scalers.get(decoded.width, decoded.height, size, pixel_format).reformat(
        decoded, *size, pixel_format, interpolation="AREA", threads=1
    )


class _Orientation(NamedTuple):
    """The turns and flips that make a stored picture upright."""

    transposed: bool = False
    mirrored: bool = False  # this and the next are applied after transposing
    upside_down: bool = False

    @classmethod
    def of(cls, decoded: av.VideoFrame) -> "_Orientation":
        """Read them from the frame's display matrix."""
        # Not `decoded.side_data`, whose reference cycle holds the pixels until garbage collection.
        matrix = SideDataContainer(decoded).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(transposed=True, mirrored=c < 0, upside_down=b < 0)
        return cls(transposed=False, mirrored=a < 0, upside_down=d < 0)

    def swap_sides(self, size: Size) -> Size:
        """The upright size for a stored one, or the other way round."""
        return (size[1], size[0]) if self.transposed else size

    def upright(self, small: av.VideoFrame) -> Array:
        pixels: Array = small.to_ndarray()
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.mirrored:
            pixels = cv2.flip(pixels, 1)
        if self.upside_down:
            pixels = cv2.flip(pixels, 0)
        return np.ascontiguousarray(pixels)


def _is_yuv(decoded: av.VideoFrame) -> bool:
    return not (decoded.format.is_rgb or decoded.format.has_palette)


def _rows(plane: av.video.plane.VideoPlane) -> Array:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]


def _deinterlaced(decoded: av.VideoFrame) -> av.VideoFrame:
    """Keep an interlaced picture's top field alone: its two fields show a person in two places."""
    if not (decoded.interlaced_frame and _is_yuv(decoded)):
        return decoded
    field = av.VideoFrame(decoded.width, (decoded.height + 1) // 2, decoded.format.name)
    field.colorspace, field.color_range = decoded.colorspace, decoded.color_range
    for both, one in zip(map(_rows, decoded.planes), map(_rows, field.planes), strict=True):
        width = min(both.shape[1], one.shape[1])  # their padding differs
        one[:, :width] = both[::2, :width]
    return field


def as_shown(
    decoded: av.VideoFrame, pixel_aspect: Fraction | None, index: int, time: float
) -> Frame:
    """Wrap a decoded picture as a frame. Nothing is converted until its pixels are asked for."""
    orientation = _Orientation.of(decoded)
    curve = decoded.color_trc

    def picture(size: Size) -> Picture:
        source = _deinterlaced(decoded)
        size = orientation.swap_sides(size)
        if _is_yuv(source) and size != (source.width, source.height):
            # FFmpeg has fast code for scaling and for making RGB, but not for both at once.
            source = _converted(source, size, "yuv422p")
        return orientation.upright(_converted(source, size, "rgb24"))

    def grey(size: Size) -> GreyPicture:
        small = _converted(_deinterlaced(decoded), orientation.swap_sides(size), "gray")
        return orientation.upright(small)

    size = orientation.swap_sides(
        (max(1, round(decoded.width * (pixel_aspect or 1))), decoded.height)
    )
    if curve in (PQ, HLG):
        return Frame(size, lambda size: _tone_mapped(picture(size), curve), index, time)
    return Frame(size, WithGrey(picture, grey), index, time)
