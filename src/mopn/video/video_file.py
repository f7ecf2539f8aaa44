"""A video file as a source of frames."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags

from mopn.errors import IncompleteError, MopnError, UsageError
from mopn.video.clock import Clock
from mopn.video.decoding import Decoding
from mopn.video.frame import Frame
from mopn.video.limits import MAX_VIDEO_PIXELS, over_limit
from mopn.video.pixels import as_shown
from mopn.video.truncation import truncation

ASSUMED_RATE = 25  # what players assume of a stream that states no rate
# FFmpeg shows text files as video, and follows playlists to other files.
NOT_FOOTAGE = frozenset(["tty", "bin", "xbin", "adf", "idf", "concat", "hls", "dash"])
NO_TIMESTAMPS: int = Flags.no_timestamps.value  # type: ignore[assignment]
BOUNDED = {"max_pixels": str(MAX_VIDEO_PIXELS)}


class _PixelAspect:
    """The container overrules the codec, until the codec changes its mind midway."""

    def __init__(self, stream: av.VideoStream):
        self._codec, self._aspect = stream.codec_context, stream.sample_aspect_ratio
        self._codecs_own = self._codec.sample_aspect_ratio

    def of(self, decoded: av.VideoFrame) -> Fraction | None:
        codec = self._codec  # it runs a few frames ahead of those that it gives
        has_caught_up = (decoded.width, decoded.height) == (codec.width, codec.height)
        if has_caught_up and codec.sample_aspect_ratio != self._codecs_own:
            self._aspect = self._codecs_own = codec.sample_aspect_ratio
        return self._aspect


class VideoFile:
    named_frames = live = False

    def __init__(self, path: Path, rate: float | None = None):
        """`rate` is for a raw stream, such as a recorder's `.h264`, which has no timestamps."""
        self.path, self.files, self._given_rate = path, [path], rate
        with self._open() as container:
            stream = self._footage(container)
            if rate and not container.format.flags & NO_TIMESTAMPS:
                raise UsageError(
                    f"{path} is a video and has its own times: a folder rate does not apply"
                )
            self._rate = float(rate or stream.guessed_rate or stream.average_rate or ASSUMED_RATE)
            self.rate: float | None = self._rate
            seconds = (container.duration or 0) / av.time_base
            self.length: int | None = stream.frames or round(seconds * self._rate) or None

    def _open(self, **options: str) -> InputContainer:
        try:
            # An absolute path, because FFmpeg reads "cam:1.mp4" as a protocol and a name.
            name = str(self.path.absolute())
            return av.open(name, options=BOUNDED | options, metadata_errors="ignore")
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

    def _footage(self, container: InputContainer) -> av.VideoStream:
        if container.format.name in NOT_FOOTAGE:
            raise self._unreadable("it is text, not a video or an image")
        for stream in container.streams.video:
            if av.stream.Disposition.attached_pic not in stream.disposition:
                if stream.codec_context is None:
                    raise self._unreadable("there is no decoder for its video track")
                if stream.width * stream.height > MAX_VIDEO_PIXELS:
                    size = stream.width, stream.height
                    raise self._unreadable(over_limit(MAX_VIDEO_PIXELS, size))
                stream.codec_context.options = dict(BOUNDED)  # the size can change midway
                return stream
        raise self._unreadable("it has no video track")

    def __iter__(self) -> Iterator[Frame]:
        # The clock handles stamps that wrap. FFmpeg would take any restart for a wrap, 26 hours on.
        with self._open(correct_ts_overflow="0") as container:
            stream = self._footage(container)
            clock, decoding = Clock(self._rate), Decoding(container, stream, 1 / self._rate)
            aspect, frame = _PixelAspect(stream), None
            for index, (stamp, decoded) in enumerate(decoding):
                time = clock.read(None if self._given_rate else stamp)
                if decoded is not None:
                    yield (frame := as_shown(decoded, aspect.of(decoded), index, time))
            if frame is None:
                cause = "it holds no readable frame"
                if not stream.width:  # a decoder that refuses a size also forgets it
                    cause += f", or {over_limit(MAX_VIDEO_PIXELS)}"
                raise self._unreadable(cause)
            with self.path.open("rb") as file:
                cut = truncation(file, container, stream, decoding)
        faults = [
            decoding.damaged and f"{decoding.damaged} of its packets were damaged",
            decoding.lost and f"{decoding.lost} of its frames were skipped",
            decoding.failure and f"reading stopped early ({decoding.failure})",
            cut,
        ]
        if said := ", and ".join(fault for fault in faults if fault):
            raise IncompleteError(f"{self.path} is incomplete: {said}")
