"""Counting a part of a frame, and giving the result for the whole of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import cv2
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


SURVEY = 800  # the longest side at which bars are measured
BLACK = 24  # grey levels; video's black may be 16, and compression ripples it
THINNEST, THICKEST = 0.02, 0.4  # of the picture, for each bar
# The share of a line's pixels that are lit, against the line that has most.
PICTURE, STRAY, WRITING = 0.4, 0.05, 0.15
BLUR = 3  # lines over which an edge may be spread
LONGEST_WAIT = 64  # frames between two looks for new bars

Pair = tuple[int, int]  # the lines in the bars at the two ends of one axis
NONE = [(0, 0), (0, 0)]


def _lit_shares(frame: Frame) -> list[Map]:
    """For each column, and for each row."""
    size = min(frame.size[0], SURVEY), min(frame.size[1], SURVEY)
    _, lit = cv2.threshold(frame.grey(size), BLACK, 1, cv2.THRESH_BINARY)
    sums = (cv2.reduce(lit, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (0, 1))
    return [lines / max(lines.max(), 1) for lines in sums]


def _edge(shares: Map) -> int:
    edge = int((shares >= PICTURE).argmax())
    is_sharp = edge > BLUR and shares[edge - BLUR - 1] <= STRAY
    return edge if is_sharp and THINNEST <= edge / len(shares) <= THICKEST else 0


def _still_dark(shares: Map, pair: Pair) -> Pair:
    """A bar in which anything shows is given up, so that it hides nobody.

    Only one of two equal bars, whose twin is dark, may hold writing such as a recorder's clock.
    """
    bars = [
        lines[: max(edge - BLUR, 0)]
        for lines, edge in zip((shares, shares[::-1]), pair, strict=True)
    ]
    dark = [not bar.any() for bar in bars]
    are_twins = min(pair) > 0 and abs(pair[0] - pair[1]) <= BLUR
    if are_twins and any(dark) and max(bar.mean() for bar in bars) <= WRITING:
        return pair
    return pair[0] * dark[0], pair[1] * dark[1]


def without_letterbox(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Bars that have been found are checked in every frame. New ones are sought ever less often."""
    bars, size, age = NONE, None, 0
    for frame in frames:
        if frame.file or frame.size != size:
            bars, size, age = NONE, frame.size, 0
        age += 1
        seeks = age.bit_count() == 1 or age % LONGEST_WAIT == 0
        if seeks or bars != NONE:
            axes = _lit_shares(frame)
            kept = list(map(_still_dark, axes, bars))
            if kept != bars:
                bars, seeks, age = kept, True, 1
            if seeks:
                found = [_still_dark(each, (_edge(each), _edge(each[::-1]))) for each in axes]
                if np.subtract(found, bars).max() > BLUR:
                    bars = found
        if bars == NONE:
            yield frame
        else:
            yield Cropped.of_margins(frame, np.divide(bars, [[len(each)] for each in axes]))
