"""Handing one source's results to every output that was asked for."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from mopn.counting.result import Result
from mopn.files import check_suffix
from mopn.scene.readings import MAX_STEP_SECONDS, Event, Reading
from mopn.sinks.events import EventLog, in_words
from mopn.sinks.summary import Summary
from mopn.sinks.tables import CountsCsv, HeadsCsv
from mopn.sinks.video import OverlayVideo
from mopn.video.frame import Frame

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing
    from mopn.scene.geometry import SceneGeometry
    from mopn.sinks.report.record import Report


class Destinations(NamedTuple):
    counts: Path | None  # None is standard output
    video: Path | None = None
    report: Path | None = None
    events: Path | None = None
    heads: Path | None = None

    def check_names(self) -> None:
        if self.video:
            check_suffix(self.video, "an overlay", ".mp4")
        if self.report:
            check_suffix(self.report, "a report", ".html", ".htm")


class Run:
    """No file is opened before the first reading, so a bad source or scene destroys nothing."""

    def __init__(
        self,
        files: Destinations,
        title: str,
        rate: float | None,
        geometry: "SceneGeometry | None",
        drawing: "SceneDrawing | None",
        say: Callable[[str], None],
    ):
        self._files, self._title, self._rate = files, title, rate
        self._geometry, self._drawing, self._say = geometry, drawing, say
        self._stack, self._summary, self._watch = ExitStack(), Summary(), None
        self._writers: list[Callable[[Frame, Reading], None]] = []
        self._listeners: list[Callable[[Event], None]] = [lambda event: say(in_words(event))]
        self._report: Report | None = None
        self._has_warned = False
        if geometry:
            from mopn.scene.analyzer import (
                SceneAnalyzer,  # its libraries would slow every plain start
            )

            self._watch = SceneAnalyzer(geometry, rate)

    def _open(self, frame: Frame, reading: Reading) -> None:
        files, opened = self._files, self._stack.enter_context
        table = CountsCsv(files.counts, has_floor=bool(self._geometry and self._geometry.floor))
        self._writers.append(opened(closing(table)).write)
        if files.heads:
            self._writers.append(opened(closing(HeadsCsv(files.heads))).write)
        if files.events:
            self._listeners.append(opened(closing(EventLog(files.events))).announce)
        if files.video:
            overlay = OverlayVideo(files.video, frame.size, self._rate, self._drawing)
            self._writers.append(opened(closing(overlay)).write)
        if files.report:
            from mopn.sinks.report.record import Report

            self._report = Report(files.report, self._title, (frame, reading), self._drawing)
            self._writers.append(opened(closing(self._report)).write)
            self._listeners.append(self._report.announce)
        self._writers.append(self._summary.write)

    def _announce(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def add(self, frame: Frame, result: Result) -> None:
        reading = self._watch.read(result) if self._watch else Reading(result)
        if not self._writers:
            self._open(frame, reading)
        if None in reading.lines.values() and not self._has_warned:
            self._has_warned = True
            self._say(
                f"Lines get no number at frame {frame.index}, or wherever else frames are too far "
                f"apart to follow anyone: "
                f"that takes {1 / MAX_STEP_SECONDS:.0f} a second, with times."
            )
        for write in self._writers:
            write(frame, reading)
        for event in reading.events:
            self._announce(event)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._stack:
            for event in self._watch.finish() if self._watch else ():
                self._announce(event)
            if self._report and error:
                self._report.incomplete = str(error) or "counting was interrupted"
        if self._summary.frames:
            self._say(str(self._summary))
