"""Reading one connection to a stream or a webcam, and playing a file as if it were one."""

import itertools
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import av
import cv2

from mopn.errors import IncompleteError, MopnError
from mopn.video.addresses import Address
from mopn.video.connection import Connection
from mopn.video.decoding import Clock, stamp_of
from mopn.video.frame import Frame
from mopn.video.images import UNTIMED_RATE
from mopn.video.patience import Patience
from mopn.video.pixels import as_shown

MAX_MADE_UP_SECONDS = 1  # how much of a stall paced frames make up for, by coming faster
VIDEO_DEVICE = re.compile(r"/dev/video([0-9]+)")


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


class Stream:
    """One connection to a URL, which is made when it is iterated."""

    def __init__(self, address: Address):
        self._address = address
        self._is_paced = False
        self.patience = Patience()
        self.is_recording = False  # known once connected: a file on a web server has an end
        self.plays_recordings = False  # at their own pace, as a camera would

    def __iter__(self) -> Iterator[Frame]:
        """Connect, and yield frames until the connection ends."""
        with Connection(self._address) as connection:
            connection.check_answers()
            frames = self._decoded(connection)
            first = next(frames, None)
            if first:
                frames = itertools.chain([first], frames)
                yield from paced(frames) if self._is_paced else frames
            if connection.failure or not first:
                raise MopnError(connection.failure or "it sends no video")

    def _decoded(self, connection: Connection) -> Iterator[Frame]:
        """Decode past any damage. Without timestamps, frames are timed on arrival."""
        patience = self.patience
        clock = last_arrived_at = None
        deadline = time.monotonic() + patience.seconds
        while (seconds_left := deadline - time.monotonic()) > 0:
            arrival = connection.backlog.take(seconds_left)
            if arrival is None:
                break
            packet, track, arrived_at = arrival
            clock = clock or Clock(track.rate)
            self.is_recording = track.is_recording
            self._is_paced = self.plays_recordings if track.is_recording else track.comes_early
            try:
                pictures = track.decoder.decode(packet)
            except av.FFmpegError:  # the next key frame mends it
                continue
            for each in pictures:
                stamp = stamp_of(each, track.container_format) if track.is_stamped else arrived_at
                waited = 0 if track.comes_early else arrived_at - (last_arrived_at or arrived_at)
                now = clock.read(stamp, waited)
                if track.is_stamped or last_arrived_at:  # MJPEG may begin with a stored picture
                    patience.note_frame(now)
                last_arrived_at = arrived_at
                aspect = track.pixel_aspect or track.decoder.sample_aspect_ratio
                yield as_shown(each, aspect, 0, now)
                deadline = time.monotonic() + patience.seconds
        if not connection.backlog.is_closed:
            raise MopnError("it sends no picture")


def device_number(name: str) -> int | None:
    """The number of the video device that a path is, or links to, as in /dev/v4l/by-id."""
    device = VIDEO_DEVICE.fullmatch(os.path.realpath(name)) or VIDEO_DEVICE.fullmatch(name)
    return int(device[1]) if device else None


def linked_webcam(name: str) -> Iterator[Frame]:
    """Yield the frames of the webcam that a path leads to now. Plugging it in anew changes that."""
    number = device_number(name)
    if number is None:
        raise MopnError(f"there is no webcam at {name}")
    yield from webcam(number)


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
