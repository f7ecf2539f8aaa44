"""`Counter`, the Python API for counting."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from mopn.arrays import Picture
from mopn.counting.result import Result
from mopn.counting.stream import FrameStream, count_still
from mopn.engines.options import EngineOptions, Engines
from mopn.errors import UsageError
from mopn.video.frame import Frame
from mopn.video.images import to_picture
from mopn.video.source import open_source


def _to_frame(image: str | os.PathLike[str] | Image.Image | Picture) -> Frame:
    """Makes an RGB frame of an image file, a PIL image, or a grey, RGB or RGBA array."""
    if isinstance(image, str | os.PathLike):
        source = open_source(image)
        if source.length != 1:
            raise UsageError(f"{image} is not a single image: count it with stream()")
        (frame,) = source
        return frame
    picture = np.asarray(to_picture(image) if isinstance(image, Image.Image) else image)
    grey_or_colour = picture.ndim == 2 or picture.shape[2:] in ((3,), (4,))
    if picture.dtype != np.uint8 or not grey_or_colour or not picture.size:
        raise UsageError(
            f"expected a uint8 RGB array (height, width, 3), not {picture.dtype} {picture.shape}"
        )
    if picture.shape[2:] != (3,):
        picture = to_picture(Image.fromarray(picture))
    return Frame.of(np.ascontiguousarray(picture))


@dataclass(frozen=True, eq=False)
class Counter(EngineOptions):
    """Counts people. It keeps nothing between calls; threads may share it.

    Its keyword arguments are the fields of `EngineOptions`, which `mopn count` also takes.
    """

    # Declared again so that it may come first without its name, and be a string.
    model: str | os.PathLike[str] | None = None  # type: ignore[assignment]
    """fast, careful or a .mopn file. Left out: careful for photographs, and fast for the rest."""
    _engines: Engines = field(init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model is not None:
            object.__setattr__(self, "model", Path(self.model))
        object.__setattr__(self, "_engines", Engines(self))

    def count(self, image: str | os.PathLike[str] | Image.Image | Picture) -> Result:
        """Counts one image: a path, a PIL image or an RGB array."""
        return count_still(_to_frame(image), self._engines.photographs)

    def stream(
        self,
        source: str | os.PathLike[str],
        *,
        fps: float | None = None,
        folder_fps: float | None = None,
        fingerprint: str | None = None,
    ) -> Iterator[Result]:
        """Counts a video, an image, a folder, a stream or a webcam, lazily and in constant memory.

        `fps` counts at most that many frames for each second of the source. `folder_fps` is the
        rate at which a folder's images were taken. `fingerprint` trusts a camera's own certificate.
        """
        stream = FrameStream.open(source, fps, folder_fps, fingerprint)
        return (result for _, result in stream.count_by_kind(self._engines))
