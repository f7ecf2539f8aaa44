"""A source made of one camera's video files, which run on from each other."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Self

from mopn.arrays import same_shape
from mopn.errors import IncompleteError, MopnError, UsageError
from mopn.video.frame import Frame
from mopn.video.placing import Placement, Segment, place
from mopn.video.video_file import VideoFile, check_is_file

MAX_NAMED_FAULTS = 3


def faults_in_words(faults: Sequence[str]) -> str:
    faults = list(dict.fromkeys(faults))
    unnamed = len(faults) - MAX_NAMED_FAULTS
    return "; ".join([*faults[:MAX_NAMED_FAULTS], *[f"and {unnamed:,} more"] * (unnamed > 0)])


@dataclass
class Recording:
    """Frames are numbered and timed across the files. Where two overlap, the earlier is read."""

    named_frames = False
    live = False

    placement: Placement
    files: Sequence[Path]
    faults: list[str] = field(default_factory=list)  # of the files that are not placed
    shape: tuple[float, float] | None = (
        None  # if set, pictures of another aspect ratio are left out
    )
    since: float = 0  # the seconds of it that are read
    until: float = math.inf
    rate: float | None = field(init=False)
    length: int | None = field(init=False)

    def __post_init__(self) -> None:
        videos = [segment.video for segment in self.placement.segments]
        self.rate = max(video.rate or 0 for video in videos)
        self.length = sum(video.length or 0 for video in videos) or None

    @classmethod
    def open(cls, paths: Sequence[Path], rate: float | None, zone: tzinfo | None) -> Self:
        """Places the files that can be read. `rate` is for raw streams, which have no times."""
        videos: list[VideoFile | None] = []
        faults = []
        for path in paths:
            try:
                check_is_file(path)
                videos.append(VideoFile(path, rate))
            except UsageError:
                raise
            except MopnError as error:
                videos.append(None)
                faults.append(str(error))
        if not any(videos):
            raise MopnError(faults_in_words(faults))
        placement = place(videos, zone)
        return cls(placement, paths, faults + placement.faults)

    def between(self, since: float, until: float) -> Self:
        """The part from `since` up to `until` seconds. Its frames are numbered from 0."""
        segments, start_of = self.placement.segments, attrgetter("start")
        first = bisect_left(segments, since - self._longest_seconds, key=start_of)
        last = bisect_left(segments, until, key=start_of)
        segments = [each for each in segments[first:last] if each.end > since]
        part = replace(
            self, placement=Placement(segments), files=[], faults=[], since=since, until=until
        )
        part.rate, part.length = self.rate, None
        return part

    @cached_property
    def _longest_seconds(self) -> float:
        return max(segment.video.seconds for segment in self.placement.segments)

    @property
    def breaks(self) -> list[tuple[float, float]]:
        """For each gap or overlap, the seconds at which footage ends and resumes."""
        segments = self.placement.segments
        found = []
        end = segments[0].start
        for segment in segments:
            if segment.start != end:
                found.append((min(end, segment.end), segment.start))
            end = max(end, segment.end)
        return found

    def __iter__(self) -> Iterator[Frame]:
        """Yields every frame that can be read, and then raises `IncompleteError` if any was not."""
        faults = list(self.faults)
        last: Frame | None = None
        for segment in self.placement.segments:
            try:
                for frame in self._frames_after(last, segment):
                    last = frame
                    yield frame
            except MopnError as error:
                faults.append(str(error))
        if faults:
            raise (IncompleteError if last else MopnError)(faults_in_words(faults))

    def _frames_after(self, last: Frame | None, segment: Segment) -> Iterator[Frame]:
        """Yields those of a file's frames that show something new, as frames of the recording."""
        video, start = segment
        since = self.since
        if last:
            since = max(since, (last.time or 0) + 0.5 / (video.rate or 1))
        if since >= segment.end and last:
            return
        first_index = None
        for frame in video.frames(since - start, self.until - start):
            if self.shape and not same_shape(self.shape, frame.size):
                raise MopnError(
                    f"{video.path} is {frame.size[0]}x{frame.size[1]}, which is another aspect "
                    f"ratio than the scene's size, {self.shape[0]:g}x{self.shape[1]:g}"
                )
            if first_index is None:
                first_index = frame.index - (last.index + 1 if last else 0)
            yield replace(frame, index=frame.index - first_index, time=start + (frame.time or 0))
