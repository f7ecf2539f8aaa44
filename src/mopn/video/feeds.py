"""Reading one connection to a stream or a webcam, and playing a file as if it were one."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import av
import cv2
from av.container import InputContainer

from mopn.errors import IncompleteError, MopnError
from mopn.video.decoding import ASSUMED_RATE, Clock, stamp_of
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE
from mopn.video.pixels import as_shown

SCHEMES = ("rtsp", "rtsps", "http", "https")
OPEN_SECONDS = 6  # the timeout for connecting
READ_SECONDS = 5  # the timeout for each read
PICTURE_SECONDS = 12  # a connection that brings data and no picture for this long is made anew
MAX_MADE_UP_SECONDS = 1  # how much of a stall paced frames make up for, by coming faster
FFMPEG_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, and firewalls drop it
    "allowed_media_types": "video",
    "analyzeduration": "500000",  # microseconds
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,tcp,tls,crypto",  # never this machine's files
}
UNSTAMPED_FORMATS = {"mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "image2"}


@dataclass(frozen=True)
class BacklogSettings:
    """When a decoder that has fallen behind its camera skips frames."""

    max_lag: float = 0.5
    """Seconds beyond the shortest delay seen, after which only key frames are decoded."""
    max_skipping: float = 3
    """Seconds of skipping, after which the lag is taken for a step in the camera's clock."""
    clock_drift: float = 1e-3
    """Seconds a second by which a camera's clock may run slow without that counting as lag."""


BACKLOG = BacklogSettings()


def paced(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Yield frames in real time: each waits until its own time has come."""
    origin = None  # the moment that stands for time 0
    for frame in frames:
        due = frame.time or 0
        now = time.monotonic()
        origin = now - due if origin is None else max(origin, now - due - MAX_MADE_UP_SECONDS)
        time.sleep(max(0, origin + due - now))
        yield frame


def looped(footage: Iterable[Frame], rate: float | None) -> Iterator[Frame]:
    """Repeat footage without end, with times that keep rising. Damage in it is ignored."""
    interval = 1 / (rate or UNTIMED_RATE)
    lap_start = 0.0
    now = 0.0
    while True:
        with suppress(IncompleteError):
            for frame in footage:
                now = lap_start + (frame.index * interval if frame.time is None else frame.time)
                yield replace(frame, time=now, file=None)
        lap_start = now + interval


def _without_backlog(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:  # type: ignore[type-arg]
    """Pass packets on, but only key frames for as long as decoding lags behind the camera."""
    least_delay = math.inf
    skipping_since = None
    for packet in packets:
        if packet.dts is not None:
            now = time.monotonic()
            delay = now * (1 - BACKLOG.clock_drift) - float(packet.dts * packet.time_base)
            # A delay that skipping does not shorten is a step in the camera's clock.
            stuck = skipping_since is not None and now - skipping_since > BACKLOG.max_skipping
            least_delay = delay if stuck else min(least_delay, delay)
            if delay - least_delay > BACKLOG.max_lag:
                skipping_since = skipping_since or now
            elif packet.is_keyframe:
                skipping_since = None
        if packet.is_keyframe or skipping_since is None:
            yield packet


def _decoded(container: InputContainer) -> Iterator[Frame]:
    """Decode an open stream past any damage. Without timestamps, frames are timed on arrival."""
    stream = next(iter(container.streams.video), None)
    if stream is None or stream.codec_context is None:
        raise MopnError("it has no video that can be decoded")
    clock = Clock(float(stream.guessed_rate or ASSUMED_RATE))
    last_picture_at = time.monotonic()

    def video_packets() -> Iterator[av.Packet]:  # type: ignore[type-arg]
        for packet in container.demux():
            if time.monotonic() - last_picture_at > PICTURE_SECONDS:
                raise MopnError("it sends no picture")
            if packet.stream is stream:
                yield packet

    packets = video_packets()
    if container.format.name == "rtsp":
        packets = _without_backlog(packets)
    for packet in packets:
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:  # the next key frame mends it
            continue
        for each in pictures:
            unstamped = container.format.name in UNSTAMPED_FORMATS
            now = clock.read(time.monotonic() if unstamped else stamp_of(each, container))
            yield as_shown(each, stream.sample_aspect_ratio, 0, now)
            last_picture_at = time.monotonic()


class Stream:
    """One connection to a URL, which is made when it is iterated."""

    def __init__(self, address: str):
        self._address = address
        self.is_recording = False  # known once connected: a file on a web server has an end
        self.plays_recordings = False  # at their own pace, as a camera would

    def __iter__(self) -> Iterator[Frame]:
        """Connect, and yield frames until the connection ends."""
        # FFmpeg's own messages hold the address, so only the reason is passed on.
        try:
            with av.open(
                self._address,
                options=FFMPEG_OPTIONS,
                timeout=(OPEN_SECONDS, READ_SECONDS),
                metadata_errors="ignore",
            ) as container:
                stamped = container.format.name not in UNSTAMPED_FORMATS
                self.is_recording = (
                    stamped and bool(container.duration) and (container.size or 0) > 0
                )
                frames = _decoded(container)
                plays = self.is_recording and self.plays_recordings
                yield from paced(frames) if plays or container.format.name == "hls" else frames
        except av.ExitError:
            raise MopnError("it does not answer") from None
        except av.InvalidDataError:
            raise MopnError("it sends no video") from None
        except av.FFmpegError as error:
            raise MopnError(error.strerror) from None


def webcam(number: int) -> Iterator[Frame]:
    """Yield a webcam's frames, timed on arrival."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(number)
    try:
        for index in itertools.count():
            succeeded, picture = capture.read()
            if not succeeded:
                raise MopnError(f"there is no webcam {number}, or it is in use")
            yield Frame.of(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), index, time.monotonic())
    finally:
        capture.release()
