"""Counting from Python."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from mopn.arrays import Picture
from mopn.counting.pipeline import count_frames
from mopn.counting.result import Result
from mopn.engines.options import EngineOptions
from mopn.errors import UsageError
from mopn.video.frame import Frame
from mopn.video.images import to_picture
from mopn.video.source import at_most, open_any, open_source


def _frame_of(image: str | os.PathLike[str] | Image.Image | Picture) -> Frame:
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


class Counter:
    """Counts people with one model. It keeps nothing between calls; threads may share it."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        megapixels: float | None = None,
        every_frame: bool = False,
        device: Literal["cpu", "cuda"] = "cpu",
    ):
        """`model` is a `.mopn` file. The default one ships in the package.

        `megapixels` fixes the size at which frames are counted, which is otherwise found.
        `every_frame` runs the network on every frame of a video, not only on key frames.
        """
        self._engine = EngineOptions(
            model=None if model is None else Path(model),
            megapixels=megapixels,
            every_frame=every_frame,
            device=device,
        ).engine()

    def count(self, image: str | os.PathLike[str] | Image.Image | Picture) -> Result:
        """Count one image: a path, a PIL image or an RGB array."""
        ((_, result),) = count_frames(
            [_frame_of(image)], self._engine.for_lone_pictures(), runs_ahead=False
        )
        return result

    def stream(
        self,
        source: str | os.PathLike[str],
        *,
        fps: float | None = None,
        folder_fps: float | None = None,
    ) -> Iterator[Result]:
        """Count a video, an image, a folder, a stream or a webcam, lazily and in constant memory.

        `fps` counts at most that many frames for each second of the source. `folder_fps` is the
        rate at which a folder's images were taken.
        """
        footage = open_any(source, folder_fps)
        counted = count_frames(at_most(footage, fps), self._engine, runs_ahead=not footage.live)
        return (result for _, result in counted)
