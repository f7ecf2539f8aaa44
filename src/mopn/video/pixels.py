"""A decoded picture as a player shows it, made small before anything else is done to it."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from threading import local
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from mopn.arrays import Map, Picture, Size
from mopn.video.frame import Frame, WithGrey
from mopn.video.hdr import HLG, PQ, tone_mapped


class _Scalers(local):
    """A scaler is costly to set up for a conversion, and not safe to share between threads."""

    def __init__(self) -> None:
        self.of: Callable[..., VideoReformatter] = lru_cache(12)(lambda *_: VideoReformatter())


_scalers = _Scalers()


def _converted(decoded: av.VideoFrame, size: Size, form: str) -> av.VideoFrame:
    return _scalers.of(decoded.width, decoded.height, size, form).reformat(
        decoded, *size, form, interpolation="AREA", threads=1
    )


class _Orientation(NamedTuple):
    transposed: bool = False
    mirrored: bool = False  # this and the next are applied after transposing
    upside_down: bool = False

    @classmethod
    def of(cls, decoded: av.VideoFrame) -> "_Orientation":
        # Not `decoded.side_data`, whose reference cycle holds the pixels until garbage collection.
        matrix = SideDataContainer(decoded).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.transposed else size

    def upright(self, small: av.VideoFrame) -> Map:
        pixels: Map = small.to_ndarray()
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.mirrored:
            pixels = cv2.flip(pixels, 1)
        if self.upside_down:
            pixels = cv2.flip(pixels, 0)
        return np.ascontiguousarray(pixels)


def _is_yuv(decoded: av.VideoFrame) -> bool:
    return not (decoded.format.is_rgb or decoded.format.has_palette)


def _rows(plane: av.video.plane.VideoPlane) -> Map:
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]


def _one_moment(decoded: av.VideoFrame) -> av.VideoFrame:
    """An interlaced picture's top field. Its two fields show a walker in two places."""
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
    orientation, curve = _Orientation.of(decoded), decoded.color_trc

    def picture(size: Size) -> Picture:
        source, size = _one_moment(decoded), orientation.turned(size)
        if _is_yuv(source) and size != (source.width, source.height):
            # FFmpeg has fast code for scaling and for making RGB, but not for both at once.
            source = _converted(source, size, "yuv422p")
        return orientation.upright(_converted(source, size, "rgb24"))

    def grey(size: Size) -> Map:
        small = _converted(_one_moment(decoded), orientation.turned(size), "gray")
        return orientation.upright(small)

    size = orientation.turned((max(1, round(decoded.width * (pixel_aspect or 1))), decoded.height))
    if curve in (PQ, HLG):
        return Frame(size, lambda size: tone_mapped(picture(size), curve), index, time)
    return Frame(size, WithGrey(picture, grey), index, time)
