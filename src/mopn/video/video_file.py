"""Decoding a video file."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from threading import local

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from mopn.arrays import Map, Size
from mopn.errors import IncompleteError, MopnError
from mopn.video.frame import Frame, WithGrey

ASSUMED_RATE = 25  # what players assume of a stream that states no rate
# FFmpeg shows text files as video, and follows playlists to other files.
NOT_FOOTAGE = frozenset(["tty", "bin", "xbin", "adf", "idf", "concat", "hls", "dash"])
# Containers state their length loosely, so a smaller shortfall is not called a truncation.
SLACK_SECONDS = 0.5

_scalers = local()  # a scaler is costly to set up, and not safe to share between threads


class Clock:
    """Seconds since the first frame, from timestamps that may be missing or start again."""

    def __init__(self, rate: float):
        self._interval = 1 / rate
        self._origin: float | None = None
        self._now = -self._interval

    def read(self, stamp: float | None) -> float:
        if stamp is not None and self._origin is not None and stamp - self._origin > self._now:
            self._now = stamp - self._origin
            return self._now
        self._now += self._interval
        # A stamp a little behind is only out of order; one far behind is a new recording.
        if stamp is not None and (self._origin is None or stamp - self._origin < self._now - 1):
            self._origin = stamp - self._now
        return self._now


def stamp_of(decoded: av.VideoFrame, container: InputContainer) -> float | None:
    # AVI stores no presentation times, and FFmpeg's guesses follow the order of decoding.
    ticks = decoded.dts if container.format.name == "avi" else decoded.pts
    return None if ticks is None or not decoded.time_base else float(ticks * decoded.time_base)


def as_shown(
    decoded: av.VideoFrame, pixel_aspect: Fraction | None, index: int, time: float
) -> Frame:
    turns = round(decoded.rotation / 90) % 4

    def turned(size: Size) -> Size:
        return (size[1], size[0]) if turns % 2 else size

    def scaled(size: Size, form: str) -> Map:
        if not hasattr(_scalers, form):
            setattr(_scalers, form, VideoReformatter())
        small = getattr(_scalers, form).reformat(
            decoded, *turned(size), form, interpolation="AREA", dst_color_range="JPEG", threads=1
        )
        return np.ascontiguousarray(np.rot90(small.to_ndarray(), turns))

    picture = WithGrey(lambda size: scaled(size, "rgb24"), lambda size: scaled(size, "gray"))
    return Frame(
        turned((round(decoded.width * (pixel_aspect or 1)), decoded.height)), picture, index, time
    )


class VideoFile:
    named_frames = live = False

    def __init__(self, path: Path):
        self.path = path
        self.files = [path]
        with self._open() as container:
            stream = self._footage(container)
            self.rate: float | None = float(
                stream.guessed_rate or stream.average_rate or ASSUMED_RATE
            )
            seconds = (container.duration or 0) / av.time_base
            self.length: int | None = stream.frames or round(seconds * self.rate) or None

    def _open(self) -> InputContainer:
        try:
            # An absolute path, because FFmpeg reads "cam:1.mp4" as a protocol and a name.
            return av.open(str(self.path.absolute()), metadata_errors="ignore")
        except (av.InvalidDataError, av.EOFError) as error:
            raise self._unreadable("it is not a video or an image, or it is damaged") from error
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror) from error

    def _unreadable(self, cause: str | None) -> MopnError:
        return MopnError(f"cannot read {self.path}: {cause}")

    def _footage(self, container: InputContainer) -> av.VideoStream:
        if container.format.name in NOT_FOOTAGE:
            raise self._unreadable("it is text, not a video or an image")
        for stream in container.streams.video:
            if av.stream.Disposition.attached_pic not in stream.disposition:
                if stream.codec_context is None:
                    raise self._unreadable("there is no decoder for its video track")
                return stream
        raise self._unreadable("it has no video track")

    def __iter__(self) -> Iterator[Frame]:
        with self._open() as container:
            stream = self._footage(container)
            pixel_aspect = stream.sample_aspect_ratio
            clock, index = Clock(self.rate or ASSUMED_RATE), -1
            damage: list[str] = []
            for index, decoded in enumerate(_decode(container, stream, damage)):
                yield as_shown(
                    decoded, pixel_aspect, index, clock.read(stamp_of(decoded, container))
                )
        if index < 0:
            raise self._unreadable("it holds no readable frame")
        if damage:
            raise IncompleteError(f"{self.path} is incomplete: {', and '.join(damage)}")


def _decode(
    container: InputContainer, stream: av.VideoStream, damage: list[str]
) -> Iterator[av.VideoFrame]:
    """Every frame that can be decoded. What could not be is described in `damage`."""
    bad_packets, reached = 0, 0.0
    try:
        # All tracks, because a container's stated length is that of its longest.
        for packet in container.demux():
            if packet.pts is not None:
                reached = max(
                    reached, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                )
            if packet.stream is stream:
                try:
                    yield from stream.decode(packet)
                    bad_packets += packet.is_corrupt
                except av.FFmpegError:
                    bad_packets += 1
    except av.FFmpegError as error:
        damage.append(f"reading stopped early ({error.strerror})")
    if bad_packets:
        damage.append(f"{bad_packets} of its packets could not be decoded")
    stated = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens an AVI's duration to fit the file's size
        stated = float(stream.frames * (stream.time_base or 0))
    if 0 < reached < stated - max(SLACK_SECONDS, 2 / float(stream.guessed_rate or ASSUMED_RATE)):
        damage.append(f"it ends at {reached:.1f} s of {stated:.1f} s")
