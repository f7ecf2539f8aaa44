"""Quick access to any frame of the training footage."""

import io
from pathlib import Path

from cachetools import LRUCache

from mopn.arrays import Picture
from mopn.datasets.clips import Clip
from mopn.video.images import read_image, to_jpeg
from mopn.video.source import frames_at

HISTORY = 12  # frames before a labelled one that a training sequence may reach back to
CACHE_BYTES = 3 * 2**30


class FrameStore:
    """Video cannot be read at random, so the frames that training can ask for are kept as JPEG."""

    def __init__(self) -> None:
        self._videos: dict[Clip, dict[int, bytes]] = {}
        self._decoded: LRUCache[tuple[Clip, int], Picture] = LRUCache(
            CACHE_BYTES, lambda picture: picture.nbytes
        )

    def picture(self, clip: Clip, index: int) -> Picture:
        if (clip, index) not in self._decoded:
            self._decoded[clip, index] = read_image(self._file(clip, index))
        return self._decoded[clip, index]

    def _file(self, clip: Clip, index: int) -> Path | io.BytesIO:
        if not isinstance(clip.footage, Path):
            return clip.footage[index]
        if clip not in self._videos:
            wanted = {labelled - back for labelled in clip.heads for back in range(HISTORY + 1)}
            self._videos[clip] = {
                frame.index: to_jpeg(frame.picture(frame.size))
                for frame in frames_at(clip.footage, wanted)
            }
        return io.BytesIO(self._videos[clip][index])
