"""Cropping a letterbox (black bars, on any side) before counting, and padding results back."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, FlowField, Points, Size, size_of
from mopn.counting.derived import DerivedFrame
from mopn.video.frame import Frame


@dataclass(frozen=True)
class LetterboxSettings:
    """What is taken for a bar.

    A line is a row or a column. Its lit share is its number of lit pixels, over that of the line
    which has most.
    """

    max_side_px: int = 800
    """Bars are measured with the frame's sides reduced to this. More is finer, and slower."""
    max_black: int = 24
    """A grey value. Brighter pixels are lit: video's black may be 16, and compression ripples."""
    min_thickness: float = 0.02
    """A share of the frame. A thinner bar is not worth cropping."""
    max_thickness: float = 0.4
    """A share of the frame. A thicker bar is taken for a dark scene."""
    min_picture_share: float = 0.4
    """The lit share from which a line belongs to the picture."""
    max_stray_share: float = 0.05
    """The most lit share just outside a bar's edge. More is a fade into darkness, and no bar."""
    max_writing_share: float = 0.15
    """The most mean lit share of a bar that holds writing, such as a recorder's clock."""
    max_lone_written_thickness: float = 0.1
    """A share of the frame. A thicker bar may hold writing only if it has a dark twin."""
    edge_lines: int = 3
    """Lines over which a bar's edge may be blurred."""
    max_search_interval: int = 64
    """The most frames between two searches for new bars."""


SETTINGS = LetterboxSettings()

Bars = tuple[int, int]  # the thickness, in lines, of the bars at the two ends of one axis
NO_LETTERBOX: list[Bars] = [(0, 0), (0, 0)]  # left and right, then top and bottom


def _margins_px(margins: Array, inner: Size) -> list[list[int]]:
    """Converts margins to pixels, at the scale where the part between them has the size `inner`."""
    whole = inner / (1 - margins.sum(axis=1))
    return np.rint(margins * whole[:, None]).astype(int).tolist()


@dataclass(frozen=True, kw_only=True)
class CroppedFrame(DerivedFrame):
    """The part of a frame between its bars."""

    margins: Array  # ((left, right), (top, bottom)), as shares of the whole

    @classmethod
    def of_margins(cls, whole: Frame, margins: Array) -> "CroppedFrame":
        """Crops lazily: as in any frame, pixels are made only at the size that is asked for."""

        def crop(size: Size, grey: bool) -> Array:
            (left, right), (top, bottom) = _margins_px(margins, size)
            outer = (left + size[0] + right, top + size[1] + bottom)
            pixels = whole.grey(outer) if grey else whole.picture(outer)
            return np.ascontiguousarray(pixels[top : top + size[1], left : left + size[0]])

        width, height = np.rint(whole.size * (1 - margins.sum(axis=1))).astype(int).tolist()
        return cls.derive(whole, (width, height), crop, margins=margins)

    def place(self, points: Points) -> Points:
        return points - (self.margins[:, 0] * self.original.size).astype(points.dtype)

    def _padded(self, grid: Array) -> Array:
        across, down = _margins_px(self.margins, size_of(grid))
        return np.pad(grid, [down, across, [0, 0]][: grid.ndim])

    def restore_density(self, density: DensityMap) -> DensityMap:
        return self._padded(density)

    def restore_flow(self, flow: FlowField) -> FlowField:
        return self._padded(flow)


def _lit_profiles(frame: Frame) -> list[Array]:
    """Measures the lit share of each column, and of each row."""
    size = min(frame.size[0], SETTINGS.max_side_px), min(frame.size[1], SETTINGS.max_side_px)
    _, lit = cv2.threshold(frame.grey(size), SETTINGS.max_black, 1, cv2.THRESH_BINARY)
    sums = (cv2.reduce(lit, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (0, 1))
    return [lines / max(lines.max(), 1) for lines in sums]


def _leading_bar(profile: Array) -> int:
    """Measures the bar at the start of a profile, in lines. 0 if there is none."""
    edge = int((profile >= SETTINGS.min_picture_share).argmax())
    last_dark_line = edge - SETTINGS.edge_lines - 1
    is_sharp = last_dark_line >= 0 and profile[last_dark_line] <= SETTINGS.max_stray_share
    is_plausible = SETTINGS.min_thickness <= edge / len(profile) <= SETTINGS.max_thickness
    return edge if is_sharp and is_plausible else 0


def _keep_dark_bars(profile: Array, bars: Bars) -> Bars:
    """Gives up a bar in which anything shows, so that it hides nobody.

    Only a thin bar, or one of two equal bars whose twin is dark, may hold writing.
    """
    insides = [
        lines[: max(bar - SETTINGS.edge_lines, 0)]
        for lines, bar in zip((profile, profile[::-1]), bars, strict=True)
    ]
    are_twins = min(bars) > 0 and abs(bars[0] - bars[1]) <= SETTINGS.edge_lines

    def kept(end: int) -> int:
        inside, other = insides[end], insides[1 - end]
        if not inside.any():
            return bars[end]
        is_thin = bars[end] <= SETTINGS.max_lone_written_thickness * len(profile)
        may_hold_writing = is_thin or (are_twins and not other.any())
        return bars[end] if may_hold_writing and inside.mean() <= SETTINGS.max_writing_share else 0

    return kept(0), kept(1)


def _find_bars(profile: Array) -> Bars:
    return _keep_dark_bars(profile, (_leading_bar(profile), _leading_bar(profile[::-1])))


class _LetterboxDetector:
    """Follows the bars of one video.

    Known bars are checked in every frame. New ones are searched for ever less often.
    """

    def __init__(self) -> None:
        self._letterbox = NO_LETTERBOX
        self._frames_unchanged = 0

    def crop(self, frame: Frame) -> Frame:
        """Takes the next frame, and gives it without its bars."""
        self._frames_unchanged += 1
        if self._letterbox == NO_LETTERBOX and not self._is_search_due():
            return frame
        profiles = _lit_profiles(frame)
        self._check_known_bars(profiles)
        if self._is_search_due():
            self._search(profiles)
        if self._letterbox == NO_LETTERBOX:
            return frame
        lengths = [[len(profile)] for profile in profiles]
        return CroppedFrame.of_margins(frame, np.divide(self._letterbox, lengths))

    def _is_search_due(self) -> bool:
        is_power_of_two = self._frames_unchanged.bit_count() == 1
        return is_power_of_two or self._frames_unchanged % SETTINGS.max_search_interval == 0

    def _check_known_bars(self, profiles: list[Array]) -> None:
        still_dark = list(map(_keep_dark_bars, profiles, self._letterbox))
        if still_dark != self._letterbox:
            self._letterbox = still_dark
            self._frames_unchanged = 1  # which makes a search due at once

    def _search(self, profiles: list[Array]) -> None:
        found = [_find_bars(profile) for profile in profiles]
        if np.subtract(found, self._letterbox).max() > SETTINGS.edge_lines:
            self._letterbox = found


def without_letterbox(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Crops each frame that has bars. An image file, or a new size, is measured afresh."""
    size = None
    for frame in frames:
        if frame.may_be_photograph or frame.size != size:
            detector = _LetterboxDetector()
            size = frame.size
        yield detector.crop(frame)
