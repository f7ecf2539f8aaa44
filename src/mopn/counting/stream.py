"""Opening, thinning and counting a source, for the commands, the server and the Python API."""

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Self

from mopn.clock import RecordingClock, time_zone
from mopn.counting.photographs import mark_photographs
from mopn.counting.pipeline import count_frames
from mopn.counting.problems import ProblemDetector
from mopn.counting.result import Result
from mopn.counting.tiles import Progress, ignore_progress
from mopn.engines.base import Engine
from mopn.engines.options import Engines
from mopn.errors import MopnError
from mopn.flow.estimator import FlowMethod, dis
from mopn.video.feeds import looped, paced
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE
from mopn.video.live import LiveSource
from mopn.video.memory import Frames
from mopn.video.source import Source, limit_fps, limited_fps, open_any, open_live, open_source
from mopn.video.start import Start, find_start


def may_hold_photographs(source: Source) -> bool:
    """Whether it is one image, or a folder with no frame rate. A rate says that it is a camera."""
    if isinstance(source, Frames):
        return not source.has_times
    return source.named_frames and (source.length == 1 or source.rate is None)


class FrameStream:
    """One pass over a source's frames, thinned to at most `fps` a second.

    A bad source or rate is refused at once, but no frame is read until one is counted.
    """

    def __init__(self, source: Source, fps: float | None = None):
        self.source = source
        self._fps = fps
        self._frames = iter(limit_fps(source, fps))
        self._problems = ProblemDetector()
        self.start = Start()
        self._camera_zone: tzinfo | None = None  # set if a camera's first frame is the start

    @classmethod
    def open(
        cls,
        name: str | os.PathLike[str],
        fps: float | None = None,
        folder_fps: float | None = None,
        fingerprint: str | None = None,
        start: str | datetime | None = None,
        zone: tzinfo | None = None,
    ) -> Self:
        """Opens a video, an image, a folder of either, a stream's URL or a webcam."""
        return cls(open_any(name, folder_fps, fingerprint, zone), fps).with_clock(start, zone)

    def with_clock(self, start: str | datetime | None, zone: tzinfo | None) -> Self:
        """Gives the results their local time, from `start` or else from what the source tells."""
        self.start = find_start(self.source, start, zone)
        if isinstance(self.source, Frames):
            self.source.zone = zone
        elif self.source.live and start is None:
            self._camera_zone = zone or time_zone()
        return self

    def _clock(self) -> RecordingClock | None:
        if self._camera_zone and isinstance(self.source, LiveSource) and self.source.start:
            return RecordingClock(self.source.start, self._camera_zone)
        if isinstance(self.source, Frames):
            return self.start.clock or self.source.clock
        return self.start.clock

    def count_by_kind(
        self, engines: Engines, on_progress: Progress = ignore_progress
    ) -> Generator[tuple[Frame, Result], None, None]:
        """Counts each photograph alone with its engine, and all other frames as `count` does."""
        if not (engines.differ and may_hold_photographs(self.source)):
            yield from self.count(engines.video, on_progress)
            return
        for are_photographs, run in groupby(mark_photographs(self._frames), itemgetter(0)):
            frames = (frame for _, frame in run)
            if are_photographs:
                yield from self._count(frames, engines.photographs, None, on_progress)
            else:
                yield from self._count(frames, engines.video, dis, on_progress)

    def count(
        self, engine: Engine, on_progress: Progress = ignore_progress
    ) -> Generator[tuple[Frame, Result], None, None]:
        """Counts the frames that are left, and gives each with its result.

        A live source is never read ahead, so it can go on in a later call, with another engine.
        """
        return self._count(self._frames, engine, dis, on_progress)

    def _count(
        self,
        frames: Iterator[Frame],
        engine: Engine,
        flow: FlowMethod | None,
        on_progress: Progress,
    ) -> Generator[tuple[Frame, Result], None, None]:
        runs_ahead = not self.source.live
        counted = count_frames(frames, engine, flow, runs_ahead=runs_ahead, on_progress=on_progress)
        with closing(counted):
            for frame, result in counted:
                if flow and self.source.length != 1:  # a photograph has no usual picture
                    result = self._problems.mark(frame, result)
                # Asked each time, because a looped file's rate is known only once it plays.
                rate = limited_fps(self.source, self._fps)
                yield frame, replace(result, rate=rate, recording_clock=self._clock())


def count_still(frame: Frame, engine: Engine) -> Result:
    """Counts one frame by itself, on all cores."""
    ((_, result),) = count_frames([frame], engine.for_lone_pictures(), runs_ahead=False)
    return result


class _LoopedFile(LiveSource):
    """A video or a folder of images, played in a loop at its own pace as if it were a camera."""

    def __init__(self, path: Path):
        super().__init__(self._play)
        self._path = path

    def _play(self) -> Iterator[Frame]:
        try:
            recording = open_source(self._path)
            self.rate = recording.rate or UNTIMED_RATE
            yield from paced(looped(recording, recording.rate))
        except MopnError:  # its message would repeat a mistyped address, password and all
            raise MopnError(
                "its source is not a URL, a webcam, or footage that can be read"
            ) from None


def open_unattended(name: str, home: Path, fingerprint: str | None = None) -> LiveSource:
    """Opens a source that never ends: a camera is retried, and a file under `home` is looped."""
    source = open_live(name, fingerprint) or _LoopedFile(home / name)
    source.unattended = True
    return source
