"""A source that cannot wait: it always gives the newest frame, and outlasts outages."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Condition, Event, Thread

from mopn.errors import MopnError
from mopn.video.feeds import Stream
from mopn.video.frame import Frame
from mopn.video.video_file import ASSUMED_RATE

FIRST_RETRY, LAST_RETRY = 0.5, 3.0  # seconds
SILENCE = 7.0  # seconds without a picture that make an outage, whatever the reason
POLL = 0.1


class LiveSource:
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
        self._changed = Condition()
        self._newest: Frame | None = None
        self._failure: str | None = None
        self._finished = False
        self._frames, self._now, self._began = 0, 0.0, 0.0

    def __iter__(self) -> Iterator[Frame]:
        done, heard, outage = Event(), time.monotonic(), None
        reader = Thread(target=self._read, args=(done,), name="mopn-reader", daemon=True)
        reader.start()
        try:
            while not self.stop.is_set():
                with self._changed:
                    self._changed.wait_for(lambda: self._newest, POLL)
                    frame, self._newest, failure = self._newest, None, self._failure
                    finished = self._finished
                    self._changed.notify_all()
                if frame:
                    if outage:
                        self.on_change(None)
                    outage = None
                    yield frame
                    heard = time.monotonic()
                    continue
                if time.monotonic() - heard > SILENCE:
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

    def _can_wait(self, feed: Iterable[Frame]) -> bool:
        return isinstance(feed, Stream) and feed.is_recording and not self.unattended

    def _read(self, done: Event) -> None:
        retry = FIRST_RETRY
        while not done.is_set():
            feed, before, failure = self._connect(), self._frames, None
            if isinstance(feed, Stream):
                feed.plays_recordings = self.unattended
            try:
                self._relay(feed, done)
            except Exception as error:  # whatever it is, the next connection may work
                failure = str(error) if isinstance(error, MopnError) else type(error).__name__
            with self._changed:
                self._failure = failure
                self._finished = self._can_wait(feed)
            if self._finished:
                return
            retry = FIRST_RETRY if self._frames > before else min(2 * retry, LAST_RETRY)
            done.wait(retry)

    def _relay(self, feed: Iterable[Frame], done: Event) -> None:
        """Frames get indices and times that run on across connections."""
        offset = None
        for frame in feed:
            if done.is_set():
                return
            if offset is None:
                self._began = self._began or time.monotonic()
                offset = max(time.monotonic() - self._began, self._now) * bool(self._frames)
                offset -= frame.time or 0
            self._now = offset + (frame.time or 0)
            with self._changed:
                while self._can_wait(feed) and self._newest and not done.is_set():
                    self._changed.wait(POLL)
                self._newest = replace(frame, index=self._frames, time=self._now)
                self._frames, self._failure = self._frames + 1, None
                self._changed.notify_all()
