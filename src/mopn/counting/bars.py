"""Black bars are cut off before counting, so that they do not change the scale of the scene."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mopn.arrays import Map, Size, size_of
from mopn.counting.result import Result
from mopn.video.frame import Frame, WithGrey

BLACK = 24  # grey levels; video's black may be 16, and compression ripples it
THINNEST, THICKEST = 0.02, 0.4  # of the picture, for each of the two bars
GLANCE, SURVEY = 128, 1024  # the longest side at which bars are looked for, and measured
LOOK_EVERY = 50  # frames, in a video that has no bars
GLANCE_SLACK = 2 / GLANCE

Bars = tuple[float, float]  # the share of the width, and of the height, at each edge
NONE: Bars = (0, 0)


def _measure(frame: Frame, longest: int) -> Bars | None:
    """None for a picture that is nearly all black, which says nothing."""
    size = min(frame.size[0], longest), min(frame.size[1], longest)
    lit, bars = frame.grey(size) > BLACK, []
    for lines in (lit.max(axis=0), lit.max(axis=1)):
        share = float(min(lines.argmax(), lines[::-1].argmax()) / len(lines))
        if not lines.any() or share > THICKEST:
            return None
        bars.append(share if share >= THINNEST else 0)
    return bars[0], bars[1]


def _margins(bars: Bars, inner: Size) -> Size:
    """How many pixels each bar has, where the picture between them has the size `inner`."""
    across, down = (
        round(side * bar / (1 - 2 * bar)) for side, bar in zip(inner, bars, strict=True)
    )
    return across, down


@dataclass(frozen=True, kw_only=True)
class Unbarred(Frame):
    """The part of a frame between its bars."""

    whole: Frame
    bars: Bars

    @classmethod
    def between(cls, bars: Bars, whole: Frame) -> "Unbarred":
        def cut(size: Size, grey: bool) -> Map:
            across, down = _margins(bars, size)
            outer = (size[0] + 2 * across, size[1] + 2 * down)
            pixels = whole.grey(outer) if grey else whole.picture(outer)
            return np.ascontiguousarray(pixels[down : down + size[1], across : across + size[0]])

        width, height = (
            max(1, round(side * (1 - 2 * bar))) for side, bar in zip(whole.size, bars, strict=True)
        )
        picture = WithGrey(partial(cut, grey=False), partial(cut, grey=True))
        return cls(
            (width, height), picture, whole.index, whole.time, whole.file, whole=whole, bars=bars
        )

    def restore(self, result: Result) -> tuple[Frame, Result]:
        """With nobody and no movement in the bars."""

        def padded(grid: Map) -> Map:
            across, down = _margins(self.bars, size_of(grid))
            return np.pad(grid, [(down, down), (across, across), (0, 0)][: grid.ndim])

        density = padded(result.density)
        stride = result.working_size[0] // result.density.shape[1]
        return self.whole, replace(
            result,
            size=self.whole.size,
            working_size=(density.shape[1] * stride, density.shape[0] * stride),
            density=density,
            flow=None if result.flow is None else padded(result.flow),
        )


def without_bars(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Bars are given up as soon as anything shows in them, so darkness hides nobody."""
    bars: Bars | None = None
    size, unseen = None, 0
    for frame in frames:
        if frame.file or frame.size != size:
            bars, size = None, frame.size
        unseen += 1
        if bars != NONE or unseen >= LOOK_EVERY:
            glance, unseen = _measure(frame, GLANCE), 0
            if glance == NONE:
                bars = NONE
            elif glance and (
                not bars or bars == NONE or np.any(np.subtract(bars, glance) > GLANCE_SLACK)
            ):
                bars = _measure(frame, SURVEY)
        yield Unbarred.between(bars, frame) if bars and bars != NONE else frame
