"""Handing one source's readings to every sink that was asked for."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from mopn.clock import Interval, RecordingClock
from mopn.counting.result import Problem, Result
from mopn.drawing.options import OVERLAY_PRIVACY, REPORT_PRIVACY, Privacy
from mopn.drawing.privacy import PrivacyFilter
from mopn.files import EarlierOutputs, check_suffix
from mopn.scene.reader import SceneReader
from mopn.scene.readings import MAX_STEP_SECONDS, Event, Reading
from mopn.sinks.events import EventLog, in_words, moment_in_words
from mopn.sinks.intervals import IntervalRows
from mopn.sinks.summary import Summary
from mopn.sinks.tables import FrameRows, HeadsCsv, check_table_name, open_table
from mopn.sinks.video import OverlayVideo
from mopn.video.frame import Frame

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing
    from mopn.scene.geometry import SceneGeometry
    from mopn.sinks.pictures import Pictures
    from mopn.sinks.report.record import Report
    from mopn.video.start import Start

Writer = Callable[[Frame, Reading], None]


def _with_privacy(write: Writer, privacy: Privacy) -> Writer:
    """Lets a sink that draws have only the frames that may be shown."""
    privacy_filter = PrivacyFilter(privacy)
    return lambda frame, reading: write(privacy_filter.apply(frame, reading.result), reading)


class OutputFiles(NamedTuple):
    """The files that a run writes. Only the counts are always written."""

    counts: Path | None  # None is standard output
    video: Path | None = None
    report: Path | None = None
    events: Path | None = None
    heads: Path | None = None

    def check_suffixes(self) -> None:
        if self.counts:
            check_table_name(self.counts)
        if self.video:
            check_suffix(self.video, "an overlay", ".mp4")
        if self.report:
            check_suffix(self.report, "a report", ".html", ".htm")


class Run:
    """Writes one source's results to its output files, which it closes as a context manager.

    No file is opened before the first reading, so a bad source or scene destroys nothing. Files
    that are replaced are kept under other names, unless the run ends well.
    """

    def __init__(
        self,
        files: OutputFiles,
        title: str,
        geometry: "SceneGeometry | None",
        drawing: "SceneDrawing | None",
        say: Callable[[str], None],
        *,
        live: bool = False,
        pictures: "Pictures | None" = None,
        privacy: Privacy | None = None,
        interval: Interval | None = None,
        start: "Start | None" = None,
    ):
        """`title` heads the report. `say` gets alerts, warnings and the summary, a line each.

        What a `live` source showed cannot be counted again, so its earlier files are always kept.
        With an `interval`, the counts have a row for each, and not for each frame.
        """
        self._live = live
        self._pictures = pictures
        self._privacy = privacy
        self._interval = interval
        self._start = start
        self._clock: RecordingClock | None = None
        self._earlier = EarlierOutputs()
        self._is_open = False
        self._files = files
        self._title = title
        self._reader = SceneReader(geometry)
        self._drawing = drawing
        self._say = say
        self._open_sinks = ExitStack()
        self._writers: list[Writer] = []
        self._listeners: list[Callable[[Event], None]] = [
            lambda event: say(in_words(event, self._clock))
        ]
        self.summary = Summary()
        self._report: Report | None = None
        self._has_warned = False
        self._outage: Problem | None = None

    def add(self, frame: Frame, result: Result) -> None:
        """Reads the scene in one counted frame, and hands the reading to every sink."""
        self._write(frame, self._reader.read(result))

    def add_from_part(self, frame: Frame, reading: Reading) -> None:
        """The same for a reading that a worker made, which has no totals or alerts yet."""
        self.summary.knows_speed = False
        self._write(frame, self._reader.reread(reading))

    def _write(self, frame: Frame, reading: Reading) -> None:
        if not self._writers:
            self._open(frame, reading)
        if None in reading.lines.values() and not self._has_warned:
            self._has_warned = True
            self._say(
                f"Lines get no number at frame {frame.index}, or wherever else frames are too far "
                f"apart to follow anyone: "
                f"that takes {1 / MAX_STEP_SECONDS:.0f} a second, with times."
            )
        self._say_outage(reading.result)
        for write in self._writers:
            write(frame, reading)
        for event in reading.events:
            self._announce(event)

    def _say_outage(self, result: Result) -> None:
        """Says when the camera has lost its sight, and when that is back."""
        outage = result.problem if result.sight == "lost" else None
        if outage != self._outage:
            self._outage = outage
            moment = moment_in_words(result.time, result.frame, self._clock)
            news = (
                f"cannot see at {moment}: it is {outage}" if outage else f"sees again at {moment}"
            )
            self._say(f"The camera {news}.")

    def _open(self, frame: Frame, reading: Reading) -> None:
        """Opens a sink for each output file, given the first frame and its reading."""
        files = self._files
        self._clock = reading.result.recording_clock
        self._say_what_is_known_of_times()
        keep_open = self._open_sinks.enter_context
        for path in filter(None, files._replace(report=None)):  # that is written at the end
            self._earlier.set_aside(path)
        table = open_table(files.counts)
        rows = IntervalRows(table, self._interval, reading) if self._interval else FrameRows(table)
        self._writers.append(keep_open(closing(rows)).write)
        if files.heads:
            self._writers.append(keep_open(closing(HeadsCsv(files.heads))).write)
        if files.events:
            self._listeners.append(keep_open(closing(EventLog(files.events, self._clock))).announce)
        if files.video:
            overlay = OverlayVideo(files.video, frame.size, reading.result.rate, self._drawing)
            write = keep_open(closing(overlay)).write
            self._writers.append(_with_privacy(write, self._privacy or OVERLAY_PRIVACY))
        if self._pictures:
            write = keep_open(closing(self._pictures)).write
            if self._pictures.file:  # just before it is written
                self._open_sinks.callback(self._earlier.set_aside, self._pictures.file)
            self._writers.append(_with_privacy(write, self._privacy or OVERLAY_PRIVACY))
        if files.report:
            from mopn.sinks.report.record import Report

            first, privacy = (frame, reading), self._privacy or REPORT_PRIVACY
            self._report = Report(files.report, self._title, first, self._drawing, privacy=privacy)
            self._writers.append(self._report.write)
            self._open_sinks.callback(self._write_report, self._report, files.report)
            self._listeners.append(self._report.announce)
        self._writers.append(self.summary.write)
        self._is_open = True

    def _say_what_is_known_of_times(self) -> None:
        for remark in self._start.remarks if self._start else ():
            self._say(remark)
        if self._interval and not self._clock:
            self._say("With no --start, intervals begin and end in seconds into the footage.")

    def _write_report(self, report: "Report", path: Path) -> None:
        self._earlier.set_aside(path)
        try:
            report.close()
        finally:
            if path.is_file() and not path.stat().st_size:
                self._earlier.put_back(path)

    def _settle_earlier_files(self, *, succeeded: bool) -> None:
        if not self._is_open:  # nothing has been written
            for path in list(self._earlier.kept):
                self._earlier.put_back(path)
        self._earlier.settle(self._say, keep=self._live or not succeeded)

    def _announce(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        succeeded = False
        try:
            with self._open_sinks:
                for event in self._reader.finish():
                    self._announce(event)
                if self._report and error:
                    self._report.incomplete = str(error) or "counting was interrupted"
            succeeded = error is None
        finally:
            self._settle_earlier_files(succeeded=succeeded)
        if self.summary.frames:
            self._say(f"{self.summary} {self._start or ''}".rstrip())
