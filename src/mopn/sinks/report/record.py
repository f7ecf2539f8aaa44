"""Gathers the report of one run over footage."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mopn.arrays import Array
from mopn.clock import Stretch
from mopn.drawing.options import REPORT_PRIVACY, Privacy
from mopn.drawing.privacy import PrivacyFilter
from mopn.files import write_text
from mopn.scene.readings import Event, Reading
from mopn.sinks.pace import Pace
from mopn.sinks.report.alerts import Episode, Outcome, Threshold
from mopn.sinks.report.data import ReportData
from mopn.sinks.report.page import render
from mopn.sinks.report.pictures import PictureRecorder
from mopn.sinks.report.scales import ElapsedTime, FrameNumbers, LocalTime
from mopn.sinks.report.timeline import Bucket
from mopn.video.frame import Frame

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing


class Report:
    """Takes a run's readings, and writes the file when the run ends, however it ends."""

    def __init__(
        self,
        path: Path,
        title: str,
        first: tuple[Frame, Reading],
        scene: "SceneDrawing | None",
        *,
        privacy: Privacy = REPORT_PRIVACY,
    ):
        """Times are local if the readings have a clock, and else from the footage's start."""
        frame, reading = first
        scale = ElapsedTime()
        self._origin = 0.0
        if frame.time is None:
            scale = FrameNumbers()
        elif clock := reading.result.recording_clock:
            scale, self._origin = LocalTime(clock.zone), clock.start
        start = self._time_of(frame.time, frame.index)
        alerts = scene.geometry.file.alert if scene else ()
        self._data = ReportData(scale, start, list(reading.zones), list(reading.lines), alerts)
        self._is_sum = np.array([each.measure.rollup == "sum" for each in self._data.series])
        self._path = path
        self._title = title
        self._privacy = privacy
        self._filter = PrivacyFilter(privacy)
        self._pictures = PictureRecorder(scene, start)
        self._pace = Pace[bool]()  # of whether the camera could see
        self._last_frame = frame.index
        self._alerts_since: dict[int, float] = {}  # by the number of each that is on
        self.incomplete = ""  # why, if the run did not reach the source's end

    def write(self, frame: Frame, reading: Reading) -> None:
        data, problem = self._data, reading.result.problem
        time = self._time_of(frame.time, frame.index)
        shown = self._filter.apply(frame, reading.result)
        self._last_frame = frame.index
        data.frames += 1
        values = self._values(reading)
        if problem:
            data.problems[problem] += 1
            # What was added to a running total is in the report's too, or the two would differ.
            added = np.where(self._is_sum & (values != 0), values, np.nan)
            if not np.isnan(added).all():
                data.add(time, Bucket.of_frame(time, added))
        else:
            data.untracked_frames += None in reading.lines.values()
            data.add(time, Bucket.of_frame(time, values))
            self._pictures.add(time, shown, reading)
        if settled := self._pace.add(time, not problem):
            self._cover(*settled)

    def announce(self, event: Event) -> None:
        if event.event == "start":
            self._alerts_since[event.alert] = self._time_of(event.since, event.frame)
            return
        when = Stretch(self._alerts_since.pop(event.alert), self._time_of(event.time, event.frame))
        outcome: Outcome = "ended"
        if event.cut_short:
            outcome = "still on" if event.frame == self._last_frame else "cut short"
        threshold = Threshold(event.zone, event.above, event.unit)
        self._data.alerts.add(Episode(threshold, when, event.peak, outcome), when.length)

    def close(self) -> None:
        data = self._data
        if not data.frames:
            return
        for settled in self._pace.finish():
            self._cover(*settled)
        if data.period.length < data.timeline.width:  # such as a lone frame
            data.end_at(data.period.start + data.timeline.width)
        partial = f"This report covers only a part of the source: {self.incomplete}"
        pictures = self._pictures.draw(self._privacy)
        page = render(self._title, data, pictures, [partial] if self.incomplete else [])
        write_text(self._path, page)

    def _time_of(self, seconds: float | None, frame: int) -> float:
        return frame if seconds is None else self._origin + seconds

    def _values(self, reading: Reading) -> Array:
        """What a frame gives to each series, or NaN."""
        getters = ((measure.added or measure.value, name) for measure, name in self._data.series)
        return np.array([get(reading, name) for get, name in getters], float)

    def _cover(self, stretch: Stretch, could_see: bool) -> None:
        self._data.end_at(stretch.end)
        if could_see:
            self._data.timeline.cover(stretch)
