"""The picture that a result keeps for `plot`, at little cost to a program that never plots."""

import io
import weakref
from collections import deque
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Self

from mopn.video.frame import Frame
from mopn.video.images import read_image, to_jpeg
from mopn.video.sizing import Sizing
from mopn.video.source import Source, read_again

WHOLE_FRAMES = 2  # a loop holds its last result while it asks for the next
PHOTOGRAPH_SIZING = Sizing(min_pixels=1, max_pixels=1920 * 1080)
VIDEO_SIZING = Sizing(min_pixels=1, max_pixels=1280 * 720)
JPEG_QUALITY = 85


class Snapshot:
    """A frame, or a way to get it back. A pickle holds neither, so stored results show nobody."""

    def __init__(self, frame: Frame | None = None):
        self._kept: Frame | Callable[[], Frame] | None = frame

    def shrink(self, source: Source | None = None) -> None:
        """Lets the frame go if it can be read again from `source`, and else keeps a JPEG of it."""
        if not isinstance(frame := self._kept, Frame):
            return
        if source and source.files:
            self._kept = partial(read_again, source, frame.index, frame.time)
        else:
            sizing = PHOTOGRAPH_SIZING if frame.time is None else VIDEO_SIZING
            jpeg = to_jpeg(frame.picture(sizing.fit(frame.size)), JPEG_QUALITY)
            self._kept = lambda: Frame.of(read_image(io.BytesIO(jpeg)))

    def frame(self) -> Frame | None:
        """It may be smaller than the frame that was counted."""
        kept = self._kept
        return kept() if callable(kept) else kept

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def __deepcopy__(self, _memo: object) -> Self:
        return self


class Snapshots:
    """Takes snapshots, and shrinks the older ones. One that nobody holds costs nothing."""

    def __init__(self, source: Source | None = None):
        self._source = source
        self._recent: deque[weakref.ref[Snapshot]] = deque()
        self._lock = Lock()

    def take(self, frame: Frame) -> Snapshot:
        snapshot = Snapshot(frame)
        with self._lock:
            self._recent.append(weakref.ref(snapshot))
            older = self._recent.popleft()() if len(self._recent) > WHOLE_FRAMES else None
        if older:
            older.shrink(self._source)
        return snapshot

    def finish(self) -> None:
        """Shrinks the last ones to JPEGs, which outlast a temporary file."""
        for reference in self._recent:
            if snapshot := reference():
                snapshot.shrink()
