"""Reading a video file as a source of frames, and saying what of it was damaged or cut off."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer
from av.format import Flags

from mopn.errors import IncompleteError, MopnError, UsageError
from mopn.video.decoding import (
    ASSUMED_RATE,
    MATROSKA_OVERHEAD,
    RESTART_SECONDS,
    Clock,
    TrackDecoder,
)
from mopn.video.frame import MAX_VIDEO_PIXELS, Frame, over_limit
from mopn.video.pixels import as_shown

# FFmpeg shows text files as video, and follows playlists to other files.
TEXT_FORMATS = frozenset(["tty", "bin", "xbin", "adf", "idf", "concat", "hls", "dash"])
NO_TIMESTAMPS: int = Flags.no_timestamps.value  # type: ignore[assignment]
PIXEL_LIMIT_OPTION = {"max_pixels": str(MAX_VIDEO_PIXELS)}
# Containers state their length loosely, so a smaller shortfall is not called a truncation.
SLACK_SECONDS = 0.5
TS_PACKET_BYTES = (188, 192, 204)
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
MATROSKA_CUES = b"\x1c\x53\xbb\x6b"
FIRST_SEEK_BACK_SECONDS = 4  # where a seek lands too late, each try goes twice as far back


def check_is_file(path: Path) -> None:
    """Refuse what is missing or empty, and a device or a pipe, on which reading could hang."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise MopnError(f"cannot read {path}: {error.strerror}") from error
    if not path.is_file():
        raise MopnError(f"cannot read {path}: it is a device or a pipe, not a file")
    if size == 0:
        raise MopnError(f"cannot read {path}: the file is empty")


def _matroska_is_cut(file: BinaryIO, size: int, read_up_to: int) -> bool:
    """Whether the file is smaller than its segment states, or ends inside a packet."""
    before, found, after = file.read(256).partition(MATROSKA_SEGMENT)
    length = 9 - int.from_bytes(after[:1]).bit_length()  # its first set bit marks a number's length
    unknown = (1 << 7 * length) - 1
    stated = int.from_bytes(after[:length]) & unknown
    if stated != unknown:
        return size < len(before + found) + length + stated
    file.seek(read_up_to)  # a live recording states no size, but may end with part of a packet
    return size - read_up_to > MATROSKA_OVERHEAD and MATROSKA_CUES not in file.read(256)


def _mp4_is_cut(file: BinaryIO, size: int) -> bool:
    """Whether its chain of boxes breaks off. What phones add after the last box is no break."""
    start = 0
    fragmented = False
    while start + 8 <= size:
        file.seek(start)
        header = file.read(16)
        name = header[4:8]
        length = int.from_bytes(header[:4])
        if length == 0:  # it runs to the end of the file
            length = size - start
        elif length == 1:  # a length of 64 bits follows
            length = int.from_bytes(header[8:])
        if length < 8 or not name.strip().isalnum():
            return fragmented
        if start + length > size:
            return name in (b"mdat", b"moof")
        start += length
        fragmented = fragmented or name == b"moof"
    return False


def _truncation(
    file: BinaryIO, container: InputContainer, stream: av.VideoStream, decoder: TrackDecoder
) -> str | None:
    """Say how a file that has been read to its end is cut short, if it is. FFmpeg does not."""
    size = os.fstat(file.fileno()).st_size
    stated_seconds = (container.duration or 0) / av.time_base
    is_cut = False
    if decoder.container_format == "mpegts":  # it states no length
        stated_seconds = 0
        is_cut = all(size % packet for packet in TS_PACKET_BYTES)
    elif decoder.container_format == "matroska":
        is_cut = _matroska_is_cut(file, size, decoder.next_byte or 0)
    elif decoder.container_format == "mov":
        is_cut = _mp4_is_cut(file, size)
    elif decoder.container_format == "avi":  # FFmpeg shortens its duration to fit the file's size
        stated_seconds = float(stream.frames * (stream.time_base or 0))
        stated_size = int.from_bytes(file.read(8)[4:], "little")
        is_cut = size < stated_size < 2**32 - 1  # the largest value means that it is unknown
    if 0 < decoder.seconds_read < stated_seconds - max(SLACK_SECONDS, 2 * decoder.interval):
        return f"it ends at {decoder.seconds_read:.1f} s of {stated_seconds:.1f} s"
    return "its end is cut off" if is_cut else None


class _PixelAspect:
    """Follows a track's pixel aspect ratio: the container's, until the codec's changes midway."""

    def __init__(self, stream: av.VideoStream):
        self._codec = stream.codec_context
        self._aspect = stream.sample_aspect_ratio
        self._codec_aspect = self._codec.sample_aspect_ratio

    def of(self, decoded: av.VideoFrame) -> Fraction | None:
        codec = self._codec  # it runs a few frames ahead of those that it gives
        has_caught_up = (decoded.width, decoded.height) == (codec.width, codec.height)
        if has_caught_up and codec.sample_aspect_ratio != self._codec_aspect:
            self._aspect = self._codec_aspect = codec.sample_aspect_ratio
        return self._aspect


class _Extent(NamedTuple):
    seconds: float
    is_seekable: bool  # a timestamp tells a frame's time, without the frames before it


def _stated_seconds(container: InputContainer, stream: av.VideoStream) -> float | None:
    """The video track's length, in the containers that state it exactly. Sound may be longer."""
    if container.format.name.startswith("mov") and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.format.name.startswith("matroska") and len(container.streams) == 1:
        return ((container.duration or 0) - (container.start_time or 0)) / av.time_base or None
    return None


class VideoFile:
    """A source that reads the first video track of a file."""

    named_frames = False
    live = False

    def __init__(self, path: Path, rate: float | None = None):
        """Check the file. `rate` is for a raw stream, such as `.h264`, which has no timestamps."""
        self.path = path
        self.files = [path]
        self._given_rate = rate
        with self._open() as container:
            stream = self._video_track(container)
            if rate and not container.format.flags & NO_TIMESTAMPS:
                raise UsageError(
                    f"{path} is a video and has its own times: a folder rate does not apply"
                )
            self._rate = float(rate or stream.guessed_rate or stream.average_rate or ASSUMED_RATE)
            self.rate: float | None = self._rate
            seconds = (container.duration or 0) / av.time_base
            self.length: int | None = stream.frames or round(seconds * self._rate) or None
            self.tags = {name.lower(): text for name, text in container.metadata.items()}
            stated = _stated_seconds(container, stream)
            if stated and stated > 0:
                self._extent = _Extent(stated, is_seekable=True)

    @property
    def seconds(self) -> float:
        """How long it plays. Where that is not stated, the file is read through, undecoded."""
        return self._extent.seconds

    @property
    def is_seekable(self) -> bool:
        """Whether `frames` can begin midway without decoding all that comes before."""
        return self._extent.is_seekable

    @cached_property
    def _extent(self) -> _Extent:
        clock, time, first_stamp, is_steady = Clock(self._rate), 0.0, None, not self._given_rate
        with self._open(correct_ts_overflow="0") as container, suppress(av.FFmpegError):
            is_steady &= container.format.name != "avi"  # whose index is checked from the start
            is_steady &= not container.format.flags & NO_TIMESTAMPS
            for packet in container.demux(self._video_track(container)):
                if packet.size:
                    is_timed = packet.dts is not None and not self._given_rate
                    stamp = float((packet.dts or 0) * packet.time_base) if is_timed else None
                    time = clock.read(stamp)
                    if stamp is not None:
                        first_stamp = stamp - time if first_stamp is None else first_stamp
                        is_steady &= abs(stamp - first_stamp - time) < RESTART_SECONDS
        return _Extent(time + 1 / self._rate, is_steady and first_stamp is not None)

    def _open(self, **options: str) -> InputContainer:
        try:
            # An absolute path, because FFmpeg reads "cam:1.mp4" as a protocol and a name.
            name = str(self.path.absolute())
            return av.open(name, options=PIXEL_LIMIT_OPTION | options, metadata_errors="ignore")
        except (av.InvalidDataError, av.EOFError) as error:
            with self.path.open("rb") as file:
                if file.read(8).endswith(b"ftyp"):
                    cause = "it is incomplete, and lacks the index that ends an MP4 or MOV file"
                else:
                    cause = "it is not a video or an image, or it is damaged"
            raise self._unreadable(cause) from error
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror) from error

    def _unreadable(self, cause: str | None) -> MopnError:
        return MopnError(f"cannot read {self.path}: {cause}")

    def _video_track(self, container: InputContainer) -> av.VideoStream:
        """The first video track that is not a cover picture, with the size limit set on it."""
        if container.format.name in TEXT_FORMATS:
            raise self._unreadable("it is text, not a video or an image")
        for stream in container.streams.video:
            if av.stream.Disposition.attached_pic not in stream.disposition:
                if stream.codec_context is None:
                    raise self._unreadable("there is no decoder for its video track")
                if stream.width * stream.height > MAX_VIDEO_PIXELS:
                    size = stream.width, stream.height
                    raise self._unreadable(over_limit(MAX_VIDEO_PIXELS, size))
                stream.codec_context.options = dict(
                    PIXEL_LIMIT_OPTION
                )  # the size can change midway
                return stream
        raise self._unreadable("it has no video track")

    def _seek(
        self, container: InputContainer, stream: av.VideoStream, seconds: float
    ) -> float | None:
        """Go to a key frame before a time, and give the timestamp of time 0. None if it stays put.

        It is tried on another handle, since some containers land after the time that was asked for.
        """
        with self._open(correct_ts_overflow="0") as trial, suppress(av.FFmpegError):
            track = self._video_track(trial)

            def next_stamp() -> float:
                stamps = (stamp for stamp, _ in TrackDecoder(trial, track, 1 / self._rate))
                return next((stamp for stamp in stamps if stamp is not None), math.inf)

            first_stamp, back = next_stamp(), FIRST_SEEK_BACK_SECONDS
            while back < seconds and first_stamp < math.inf and track.time_base:
                ticks = round((first_stamp + seconds - back) / track.time_base)
                trial.seek(ticks, stream=track)
                if first_stamp < next_stamp() <= first_stamp + seconds:
                    container.seek(ticks, stream=stream)
                    return first_stamp
                back *= 2
        return None

    def __iter__(self) -> Iterator[Frame]:
        """Yield every frame that can be read, and then raise `IncompleteError` if any was not."""
        return self.frames()

    def frames(self, since: float = 0, until: float = math.inf) -> Iterator[Frame]:
        """Yield the frames from `since` up to `until` seconds. After a seek, indices start anew."""
        # The clock handles wrapping. FFmpeg would take any restart for a wrap, 26 hours on.
        with self._open(correct_ts_overflow="0") as container:
            stream = self._video_track(container)
            clock = Clock(self._rate)
            if since > FIRST_SEEK_BACK_SECONDS and self.is_seekable:
                first_stamp = self._seek(container, stream, since)
                if first_stamp is not None:
                    clock.read(first_stamp)
            decoder = TrackDecoder(container, stream, 1 / self._rate)
            aspect = _PixelAspect(stream)
            any_frame_read = False
            for index, (stamp, decoded) in enumerate(decoder):
                time = clock.read(None if self._given_rate else stamp)
                any_frame_read |= decoded is not None
                if time >= until:
                    break
                if decoded is not None and time >= since:
                    yield as_shown(decoded, aspect.of(decoded), index, time)
            if not any_frame_read:
                cause = "it holds no readable frame"
                if not stream.width:  # a decoder that refuses a size also forgets it
                    cause += f", or {over_limit(MAX_VIDEO_PIXELS)}"
                raise self._unreadable(cause)
            with self.path.open("rb") as file:
                truncation = time < until and _truncation(file, container, stream, decoder)
        faults = []
        if decoder.damaged_packets:
            faults.append(f"{decoder.damaged_packets} of its packets were damaged")
        if decoder.lost_frames:
            faults.append(f"{decoder.lost_frames} of its frames were skipped")
        if decoder.failure:
            faults.append(f"reading stopped early ({decoder.failure})")
        if truncation:
            faults.append(truncation)
        if faults:
            raise IncompleteError(f"{self.path} is incomplete: {', and '.join(faults)}")
