"""Reading a live camera: always its newest frame, with reconnection after an outage."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Condition, Event, Thread

from mopn.errors import MopnError
from mopn.video.decoding import ASSUMED_RATE
from mopn.video.feeds import Stream
from mopn.video.frame import Frame
from mopn.video.patience import Patience

POLL_SECONDS = 0.1  # how often a waiting thread looks whether it should stop


@dataclass(frozen=True)
class BackOff:
    """The pause before reconnecting, which doubles with each connection that brings no picture."""

    shortest: float = 0.5
    """Seconds, after a connection that brought pictures."""
    longest: float = 3.0
    """Seconds, which bound how late a camera's return is noticed."""


BACK_OFF = BackOff()


class LiveSource:
    """A source that drops the frames which its consumer is too slow for.

    A reader thread calls `connect`, and calls it again whenever the connection ends. It keeps only
    the newest frame. Setting `stop` ends the iteration.
    """

    named_frames = False
    live = True
    length: int | None = None
    rate: float | None = ASSUMED_RATE
    files: Sequence[Path] = ()

    def __init__(self, connect: Callable[[], Iterable[Frame]]):
        self._connect = connect
        self.stop = Event()
        self.unattended = False  # it then waits for a first picture, and plays a recording again
        # Called by whoever iterates: with the cause when pictures stop, with None when they return.
        self.on_change: Callable[[str | None], None] = lambda _cause: None
        self.patience = Patience()  # no picture for this long is an outage, whatever the reason
        self._changed = Condition()  # guards the next three fields
        self._newest: Frame | None = None
        self._failure: str | None = None
        self._finished = False
        self._frames = 0  # over all connections
        self._now = 0.0  # the time of the newest frame
        self._began = 0.0  # when the first frame arrived
        self.start: float | None = None  # the same in Unix time; None for a file on a web server

    def __iter__(self) -> Iterator[Frame]:
        """Yield the newest frame each time one is asked for, and report outages, until stopped."""
        done = Event()
        last_picture_at = time.monotonic()
        outage = None  # the cause that was last reported
        reader = Thread(target=self._read, args=(done,), name="mopn-reader", daemon=True)
        reader.start()
        try:
            while not self.stop.is_set():
                with self._changed:
                    self._changed.wait_for(lambda: self._newest, POLL_SECONDS)
                    frame = self._newest
                    self._newest = None
                    failure = self._failure
                    finished = self._finished
                    self._changed.notify_all()
                if frame:
                    if outage:
                        self.on_change(None)
                    outage = None
                    yield frame
                    last_picture_at = time.monotonic()
                    continue
                if time.monotonic() - last_picture_at > self.patience.seconds:
                    failure = failure or "it sends no picture"
                if failure and not self.unattended and (finished or not self._frames):
                    raise MopnError(f"cannot read the camera: {failure}")
                if finished:
                    return
                if failure and failure != outage:
                    outage = failure
                    self.on_change(failure)
        finally:
            done.set()
            reader.join(1)

    def _is_read_whole(self, feed: Iterable[Frame]) -> bool:
        """Whether the feed is a file on a web server, which is read once with no frame dropped."""
        return isinstance(feed, Stream) and feed.is_recording and not self.unattended

    def _read(self, done: Event) -> None:
        """Connect and reconnect until `done` is set. This is the reader thread."""
        pause = BACK_OFF.shortest
        while not done.is_set():
            feed = self._connect()
            frames_before = self._frames
            failure = None
            if isinstance(feed, Stream):
                feed.plays_recordings = self.unattended
            try:
                self._relay(feed, done)
            except Exception as error:  # whatever it is, the next connection may work
                failure = str(error) if isinstance(error, MopnError) else type(error).__name__
            with self._changed:
                self._failure = failure
                self._finished = self._is_read_whole(feed)
            if self._finished:
                return
            if self._frames > frames_before:
                pause = BACK_OFF.shortest
            else:
                pause = min(2 * pause, BACK_OFF.longest)
            done.wait(pause)

    def _relay(self, feed: Iterable[Frame], done: Event) -> None:
        """Hand over one connection's frames, with indices and times that run on from the last."""
        offset = None
        for frame in feed:
            if done.is_set():
                return
            if offset is None:
                if not (self._began or self._is_read_whole(feed)):
                    self.start = time.time()
                self._began = self._began or time.monotonic()
                resumes_at = max(time.monotonic() - self._began, self._now) if self._frames else 0.0
                offset = resumes_at - (frame.time or 0)
            self._now = offset + (frame.time or 0)
            if isinstance(feed, Stream):
                self.patience = feed.patience
            else:
                self.patience.note_frame(self._now)
            with self._changed:
                while self._is_read_whole(feed) and self._newest and not done.is_set():
                    self._changed.wait(POLL_SECONDS)
                self._newest = replace(frame, index=self._frames, time=self._now)
                self._frames += 1
                self._failure = None
                self._changed.notify_all()
