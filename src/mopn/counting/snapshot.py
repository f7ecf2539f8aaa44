"""The picture that a result keeps for `plot`, in little memory once its frame has passed."""

import io
import weakref
from collections import deque
from typing import Self

from mopn.video.frame import Frame
from mopn.video.images import read_image, to_jpeg
from mopn.video.sizing import Sizing

WHOLE_FRAMES = 2  # a loop holds its last result while it asks for the next
PHOTOGRAPH_SIZING = Sizing(min_pixels=1, max_pixels=1920 * 1080)
VIDEO_SIZING = Sizing(min_pixels=1, max_pixels=1280 * 720)
JPEG_QUALITY = 85


class Snapshot:
    """A frame, or a JPEG of it. A pickle holds neither, so stored results show nobody."""

    def __init__(self, frame: Frame | None = None):
        self._kept: Frame | bytes | None = frame

    def compress(self) -> None:
        if isinstance(frame := self._kept, Frame):
            sizing = PHOTOGRAPH_SIZING if frame.time is None else VIDEO_SIZING
            self._kept = to_jpeg(frame.picture(sizing.fit(frame.size)), JPEG_QUALITY)

    def frame(self) -> Frame | None:
        """It may be smaller than the frame that was counted."""
        kept = self._kept
        return Frame.of(read_image(io.BytesIO(kept))) if isinstance(kept, bytes) else kept

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def __deepcopy__(self, _memo: object) -> Self:
        return self


class StreamSnapshots:
    """Takes a stream's snapshots, and compresses those that the caller holds on to."""

    def __init__(self) -> None:
        self._recent: deque[weakref.ref[Snapshot]] = deque()

    def take(self, frame: Frame) -> Snapshot:
        snapshot = Snapshot(frame)
        self._recent.append(weakref.ref(snapshot))
        self.compress(keep=WHOLE_FRAMES)
        return snapshot

    def compress(self, keep: int = 0) -> None:
        """Compresses all but the newest few. One that nobody holds is gone, and costs nothing."""
        while len(self._recent) > keep:
            if snapshot := self._recent.popleft()():
                snapshot.compress()
