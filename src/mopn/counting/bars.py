"""Finding black bars. Darkness is no bar: that takes a straight, sharp edge."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from mopn.arrays import Map
from mopn.counting.cropping import Cropped
from mopn.video.frame import Frame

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


def without_bars(frames: Iterable[Frame]) -> Iterator[Frame]:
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
