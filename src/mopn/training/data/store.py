"""Quick access to any frame of the training footage."""

import io
from operator import attrgetter
from pathlib import Path

from cachetools import LRUCache

from mopn.arrays import Picture
from mopn.datasets.clips import Clip
from mopn.video.images import read_image, to_jpeg
from mopn.video.source import frames_at

HISTORY_FRAMES = 12  # how far before a labelled frame a shot may begin
CACHE_BYTES = 3 * 2**30  # of decoded pictures


class FrameStore:
    """Reads any frame of a clip, and caches the latest.

    Video cannot be read at random, so the frames that training can ask for are kept as JPEG.
    """

    def __init__(self) -> None:
        self._videos: dict[Clip, dict[int, bytes]] = {}
        self._decoded: LRUCache[tuple[Clip, int] | Path, Picture] = LRUCache(
            CACHE_BYTES,
            attrgetter("nbytes"),  # a lambda could not be pickled for the loader's workers
        )

    def picture(self, clip: Clip, index: int) -> Picture:
        if (clip, index) not in self._decoded:
            self._decoded[clip, index] = read_image(self._file(clip, index))
        return self._decoded[clip, index]

    def still(self, file: Path) -> Picture:
        if file not in self._decoded:
            self._decoded[file] = read_image(file)
        return self._decoded[file]

    def _file(self, clip: Clip, index: int) -> Path | io.BytesIO:
        """Finds a frame's image file. A video is decoded once, when it is first asked for."""
        if not isinstance(clip.footage, Path):
            return clip.footage[index]
        if clip not in self._videos:
            steps_back = range(HISTORY_FRAMES + 1)
            wanted = {labelled - back for labelled in clip.heads for back in steps_back}
            self._videos[clip] = {
                frame.index: to_jpeg(frame.picture(frame.size))
                for frame in frames_at(clip.footage, wanted)
            }
        return io.BytesIO(self._videos[clip][index])
