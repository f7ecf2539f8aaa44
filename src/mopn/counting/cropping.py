"""Counting a part of a frame, and giving the result for the whole of it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mopn.arrays import Map, Size, size_of
from mopn.counting.result import Result
from mopn.video.frame import Frame, WithGrey


def _in_pixels(margins: Map, inner: Size) -> list[list[int]]:
    """Where the part between the margins has the size `inner`."""
    whole = inner / (1 - margins.sum(axis=1))
    return np.rint(margins * whole[:, None]).astype(int).tolist()


@dataclass(frozen=True, kw_only=True)
class Cropped(Frame):
    whole: Frame
    margins: Map  # ((left, right), (top, bottom)), as shares of the whole

    @classmethod
    def of_margins(cls, whole: Frame, margins: Map) -> "Cropped":
        def cut(size: Size, grey: bool) -> Map:
            (left, right), (top, bottom) = _in_pixels(margins, size)
            outer = (left + size[0] + right, top + size[1] + bottom)
            pixels = whole.grey(outer) if grey else whole.picture(outer)
            return np.ascontiguousarray(pixels[top : top + size[1], left : left + size[0]])

        width, height = np.rint(whole.size * (1 - margins.sum(axis=1))).astype(int).tolist()
        picture = WithGrey(partial(cut, grey=False), partial(cut, grey=True))
        place = whole.index, whole.time, whole.file
        return cls((width, height), picture, *place, whole=whole, margins=margins)

    def restore(self, result: Result) -> tuple[Frame, Result]:
        """With nobody and no movement in the margins."""

        def padded(grid: Map) -> Map:
            across, down = _in_pixels(self.margins, size_of(grid))
            return np.pad(grid, [down, across, [0, 0]][: grid.ndim])

        density = padded(result.density)
        stride = result.working_size[0] // result.density.shape[1]
        return self.whole, replace(
            result,
            size=self.whole.size,
            working_size=(density.shape[1] * stride, density.shape[0] * stride),
            density=density,
            flow=None if result.flow is None else padded(result.flow),
        )
