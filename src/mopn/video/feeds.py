"""One connection to a stream or a webcam, or a file played as if it were one."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import av
import cv2
from av.container import InputContainer

from mopn.errors import IncompleteError, MopnError
from mopn.video.clock import Clock, stamp_of
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE
from mopn.video.pixels import as_shown
from mopn.video.video_file import ASSUMED_RATE

SCHEMES = ("rtsp", "rtsps", "http", "https")
OPEN_SECONDS, READ_SECONDS = 6, 5
OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses packets, and firewalls drop it
    "allowed_media_types": "video",
    "analyzeduration": "500000",
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,tcp,tls,crypto",  # never this machine's files
}
UNSTAMPED = {"mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "image2"}
CATCH_UP_SECONDS, STUCK_SECONDS = 0.5, 3
PICTURE_SECONDS = 12  # a connection that brings data and no picture for this long is made anew
CLOCK_DRIFT = 1e-3  # how much slower than ours a camera's clock may run


def paced(frames: Iterable[Frame]) -> Iterator[Frame]:
    """No frame comes before its time."""
    began = None
    for frame in frames:
        due, now = frame.time or 0, time.monotonic()
        began = max(began or -math.inf, now - due - (1 if began else 0))  # a stall is not made up
        time.sleep(max(0, began + due - now))
        yield frame


def looped(footage: Iterable[Frame], rate: float | None) -> Iterator[Frame]:
    interval, lap, now = 1 / (rate or UNTIMED_RATE), 0.0, 0.0
    while True:
        with suppress(IncompleteError):
            for frame in footage:
                now = lap + (frame.index * interval if frame.time is None else frame.time)
                yield replace(frame, time=now, file=None)
        lap = now + interval


def _without_backlog(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:  # type: ignore[type-arg]
    """If decoding falls behind the camera, only key frames are decoded until it has caught up."""
    least_delay, skipping_since = math.inf, None
    for packet in packets:
        if packet.dts is not None:
            now = time.monotonic()
            delay = now * (1 - CLOCK_DRIFT) - float(packet.dts * packet.time_base)
            # A delay that skipping does not shorten is a step in the camera's clock.
            stuck = skipping_since is not None and now - skipping_since > STUCK_SECONDS
            least_delay = delay if stuck else min(least_delay, delay)
            if delay - least_delay > CATCH_UP_SECONDS:
                skipping_since = skipping_since or now
            elif packet.is_keyframe:
                skipping_since = None
        if packet.is_keyframe or skipping_since is None:
            yield packet


def _decoded(container: InputContainer) -> Iterator[Frame]:
    if not container.streams.video or (stream := container.streams.video[0]).codec_context is None:
        raise MopnError("it has no video that can be decoded")
    clock, heard = Clock(float(stream.guessed_rate or ASSUMED_RATE)), time.monotonic()

    def video_packets() -> Iterator[av.Packet]:  # type: ignore[type-arg]
        for packet in container.demux():
            if time.monotonic() - heard > PICTURE_SECONDS:
                raise MopnError("it sends no picture")
            if packet.stream is stream:
                yield packet

    packets = video_packets()
    for packet in _without_backlog(packets) if container.format.name == "rtsp" else packets:
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:  # the next key frame mends it
            continue
        for each in pictures:
            unstamped = container.format.name in UNSTAMPED
            now = clock.read(time.monotonic() if unstamped else stamp_of(each, container))
            yield as_shown(each, stream.sample_aspect_ratio, 0, now)
            heard = time.monotonic()


class Stream:
    def __init__(self, address: str):
        self._address = address
        self.is_recording = False  # known once connected: a file on a web server has an end
        self.plays_recordings = False  # at their own pace, as a camera would

    def __iter__(self) -> Iterator[Frame]:
        # FFmpeg's own messages hold the address, so only the reason is passed on.
        try:
            with av.open(
                self._address,
                options=OPTIONS,
                timeout=(OPEN_SECONDS, READ_SECONDS),
                metadata_errors="ignore",
            ) as container:
                stamped = container.format.name not in UNSTAMPED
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
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(number)
    try:
        for index in itertools.count():
            works, picture = capture.read()
            if not works:
                raise MopnError(f"there is no webcam {number}, or it is in use")
            yield Frame.of(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), index, time.monotonic())
    finally:
        capture.release()
