"""Hiding who people are in the pictures that are shown.

Nothing here rests on finding people. A model misses some, and whoever sits still is part of any
background, so the whole picture is treated. The blur is a wide median filter: it removes eyes and
mouths, which a Gaussian blur only weakens, and it keeps the edges of walls and floors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import Picture, Size, size_of
from mopn.counting.result import Result
from mopn.drawing.options import Privacy
from mopn.video.frame import Frame
from mopn.video.sizing import Sizing


@dataclass(frozen=True)
class PrivacySettings:
    """How much of a picture is left. Sizes follow the picture's area, whatever its resolution."""

    thumbnail_pixels: int = 160 * 120
    """The area to which a frame shrinks first. Nothing finer is kept."""
    blur_window: int = 19
    """The median's side, in a thumbnail's pixels. It must be over twice as high as the eyes of a
    face that fills the picture."""
    young_window: int = 61
    """The same for a background with too few samples, where it must remove whole bodies."""
    softening: float = 1.0
    """The sigma, in a thumbnail's pixels, of a Gaussian before the median, which would let fine
    stripes through, and of one after it, which rounds its steps."""
    min_samples: int = 9
    """With fewer frames than this, passers-by are still in a background."""
    max_samples: int = 32
    """Frames in a background. Beyond it they are thinned, or at `max_interval` the oldest goes."""
    first_interval: float = 0.5
    """Seconds, or images without times, between samples. It doubles when they are thinned."""
    max_interval: float = 30
    """The most that it grows to. More forgets people who linger, but follows daylight slowly."""
    same_view_correlation: float = 0.5
    """After a cut or a gap, a frame that is less like the last sample starts a new background."""


PRIVACY = PrivacySettings()
THUMBNAILS = Sizing.of(PRIVACY.thumbnail_pixels)


def _thumbnail(frame: Frame) -> Picture:
    return frame.picture(THUMBNAILS.fit(frame.size))


def _soften(thumbnail: Picture) -> Picture:
    return cv2.GaussianBlur(thumbnail, (0, 0), PRIVACY.softening)


def _blur(thumbnail: Picture, window: int, size: Size) -> Picture:
    """A picture of `size` with nothing in it that is thinner than half of `window`."""
    margin = window // 2  # mirrored, or a face at the border would be drawn out and outlast it
    padded = cv2.copyMakeBorder(
        _soften(thumbnail), margin, margin, margin, margin, cv2.BORDER_REFLECT
    )
    shapes = cv2.medianBlur(padded, window)[margin:-margin, margin:-margin]
    return cv2.resize(_soften(shapes), size, interpolation=cv2.INTER_CUBIC)


def blurred(frame: Frame) -> Frame:
    """The frame with no face or other detail left in it. Its pixels are made on request."""
    return replace(frame, picture=lambda size: _blur(_thumbnail(frame), PRIVACY.blur_window, size))


class _Sample(NamedTuple):
    thumbnail: Picture
    people: float


def _median_of_emptiest(samples: Sequence[_Sample]) -> Picture:
    """The median of the emptier half, which leaves out a place where someone mostly stands."""
    emptiest = sorted(samples, key=lambda sample: sample.people)
    used = emptiest[: max(PRIVACY.min_samples, len(samples) // 2)]
    return np.median([sample.thumbnail for sample in used], axis=0).astype(np.uint8)


class _Background:
    """One view's median over time, in bounded memory. One thread adds to it, and any may draw."""

    def __init__(self, frame: Frame, people: float, time: float):
        first = _Sample(_thumbnail(frame), people)
        self._size = size_of(first.thumbnail)
        self._samples: Sequence[_Sample] = [first]  # replaced and never changed, for other threads
        self._sampled_at = time
        self._interval = PRIVACY.first_interval
        self._median = first.thumbnail
        self._median_samples: Sequence[_Sample] = self._samples

    def shows(self, frame: Frame) -> bool:
        """Whether the frame is of this view."""
        thumbnail, last = _thumbnail(frame), self._samples[-1].thumbnail
        if size_of(thumbnail) != self._size:
            return False
        correlation = cv2.matchTemplate(thumbnail, last, cv2.TM_CCOEFF_NORMED).item()
        return correlation >= PRIVACY.same_view_correlation

    def offer(self, frame: Frame, people: float, time: float) -> None:
        """Takes the frame as a sample, if one is due."""
        if abs(time - self._sampled_at) < self._interval:
            return
        self._sampled_at = time
        samples = [*self._samples, _Sample(frame.picture(self._size), people)]
        if len(samples) > PRIVACY.max_samples:
            samples = samples[::2] if self._interval < PRIVACY.max_interval else samples[1:]
            self._interval = min(2 * self._interval, PRIVACY.max_interval)
        self._samples = samples

    def picture(self, size: Size) -> Picture:
        samples = self._samples
        if samples is not self._median_samples:
            self._median = _median_of_emptiest(samples)
            self._median_samples = samples
        is_young = len(samples) < PRIVACY.min_samples
        return _blur(self._median, PRIVACY.young_window if is_young else PRIVACY.blur_window, size)


class PrivacyFilter:
    """Turns one source's frames into those that may be shown. Give it every frame, in order."""

    def __init__(self, privacy: Privacy):
        self._privacy = privacy
        self._background: _Background | None = None

    def apply(self, frame: Frame, result: Result) -> Frame:
        """The frame to draw on, in place of `frame`.

        It is cheap, since pixels are made on request. A background is as good as it has become by
        then, so a frame that is kept and drawn at the end has the best.
        """
        if self._privacy == "off":
            return frame
        if self._privacy == "blur":
            return blurred(frame)
        time = frame.index if frame.time is None else frame.time
        if self._background is None or (result.flow is None and not self._background.shows(frame)):
            self._background = _Background(frame, result.count, time)
        elif not result.problem:
            self._background.offer(frame, result.count, time)
        return replace(frame, picture=self._background.picture)
