"""`Counter`, the Python API for counting."""

import os
from collections.abc import Iterator
from contextlib import closing
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from mopn.clock import time_zone
from mopn.counting.result import Result
from mopn.counting.snapshot import Snapshots
from mopn.counting.stream import FrameStream, count_still
from mopn.engines.options import EngineOptions, Engines
from mopn.errors import UsageError
from mopn.video.memory import AnyImage, Frames, to_frame

_STILLS = Snapshots()


def _with_snapshots(stream: FrameStream, engines: Engines) -> Iterator[Result]:
    snapshots = Snapshots(stream.source)
    with closing(stream.count_by_kind(engines)) as counted:
        for frame, result in counted:
            yield replace(result, snapshot=snapshots.take(frame))
    snapshots.finish()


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

    def count(self, image: AnyImage, *, bgr: bool = False) -> Result:
        """Counts one image: a path, a PIL image or an array, which is RGB unless it is `bgr`."""
        frame = to_frame(image, bgr=bgr)
        return replace(count_still(frame, self._engines.photographs), snapshot=_STILLS.take(frame))

    def stream(
        self,
        source: str | os.PathLike[str] | Frames,
        *,
        fps: float | None = None,
        folder_fps: float | None = None,
        fingerprint: str | None = None,
        start: str | datetime | None = None,
        timezone: str | None = None,
    ) -> Iterator[Result]:
        """Counts a video, an image, a folder, a stream, a webcam or `Frames`, lazily.

        `fps` counts at most that many frames for each second of the source. `folder_fps` is the
        rate at which a folder's images were taken. `fingerprint` trusts a camera's own certificate.
        `start` is when the footage began, and `timezone` names the zone of `Result.clock`.
        """
        zone = start.tzinfo if isinstance(start, datetime) else None
        if timezone is not None:
            zone = time_zone(str(timezone))
        if isinstance(source, str | os.PathLike):
            stream = FrameStream.open(source, fps, folder_fps, fingerprint, start, zone)
        elif not isinstance(source, Frames):
            raise UsageError(
                f"cannot stream a {type(source).__name__}: give a name, such as 'hall.mp4' or "
                "'webcam:0', or mopn.Frames(images, fps=25)"
            )
        elif folder_fps is not None or fingerprint is not None:
            raise UsageError("folder_fps and fingerprint do not apply to Frames, which has an fps")
        elif fps is not None and not source.has_times:
            raise UsageError("these Frames have no times to thin out by: give them fps or times")
        else:  # a copy, since each stream has its own clock
            stream = FrameStream(copy(source), fps).with_clock(start, zone)
        return _with_snapshots(stream, self._engines)
