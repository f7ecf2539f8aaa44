"""Gathers the report of one run over footage: its numbers, its peaks and its mean density."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from mopn.arrays import DensityMap, Picture, size_of
from mopn.drawing.heat import MAX_PEOPLE_PER_SQUARE, SQUARES_PER_PICTURE, draw_heat, legend
from mopn.drawing.overlay import draw_overlay, even_size
from mopn.files import write_text
from mopn.scene.readings import Event, Reading
from mopn.sinks.report.page import (
    CHARTED_MEASURES,
    MAX_LISTED_ALERTS,
    HeatPicture,
    PeakPicture,
    ReportData,
    render,
)
from mopn.sinks.report.timeline import Bucket
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.sizing import Sizing

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing

PICTURE_SIZING = Sizing.of(800 * 500)
LEGEND_SIZE = (256, 8)
JPEG_QUALITY = 80


@dataclass(frozen=True)
class ReportSettings:
    """Which pictures a report has."""

    peaks: int = 3
    """How many peaks of the whole picture are shown."""
    peak_separation: float = 10.0
    """Seconds, or images without times. Of two peaks that are nearer, the higher is kept."""
    pictured_zones: int = 9
    """How many zones have their peak shown. Each keeps a frame in memory."""
    min_hottest: float = 0.02
    """People a square: the least top of the colour scale, so that an empty scene stays dark."""


REPORT = ReportSettings()


class _Peak(NamedTuple):
    people: float
    time: float
    frame: Frame
    reading: Reading


def _data_url(picture: Picture) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(to_jpeg(picture, JPEG_QUALITY)).decode()


class Report:
    """Takes a run's readings, and writes the file when the run ends, however it ends."""

    def __init__(
        self, path: Path, title: str, first: tuple[Frame, Reading], scene: "SceneDrawing | None"
    ):
        self._path = path
        self._title = title
        self._scene = scene
        self._first_frame, reading = first
        self._data = ReportData(list(reading.zones), list(reading.lines))
        self._density_sum = np.zeros(reading.result.density.shape)
        self._peaks: list[_Peak] = []
        self._zone_peaks: dict[str, _Peak] = {}
        self.incomplete = ""  # why, if the run did not reach the source's end

    def write(self, frame: Frame, reading: Reading) -> None:
        time = frame.index if frame.time is None else frame.time
        self._data.frames += 1
        self._data.end = frame.time
        if problem := reading.result.problem:
            self._data.problems[problem] += 1
            self._data.counts.merge(time, Bucket.of_outage(1 + len(self._data.zones)))
            return
        if self._data.seen_frames == 1:
            self._first_frame = frame  # to draw the mean density on
        self._add_numbers(time, reading)
        self._add_density(reading.result.density)
        self._add_peak(_Peak(reading.result.count, time, frame, reading))
        for name in self._data.zones[: REPORT.pictured_zones]:
            people = reading.zones[name].count
            if name not in self._zone_peaks or people > self._zone_peaks[name].people:
                self._zone_peaks[name] = _Peak(people, time, frame, reading)

    def announce(self, event: Event) -> None:
        if event.event == "start":
            self._data.alerts_started += 1
        elif len(self._data.alerts) < MAX_LISTED_ALERTS:
            self._data.alerts.append(event)

    def close(self) -> None:
        if not self._data.frames:
            return
        peaks = [self._picture_of("Whole picture", peak) for peak in self._peaks]
        peaks += [self._picture_of(name, peak) for name, peak in self._zone_peaks.items()]
        heat = self._mean_heat() if self._data.seen_frames else None
        page = render(self._title, self._data, peaks, heat, self.incomplete)
        write_text(self._path, page)

    def _add_numbers(self, time: float, reading: Reading) -> None:
        data = self._data
        zone_counts = [zone.count for zone in reading.zones.values()]
        data.counts.add(time, np.array([reading.result.count, *zone_counts]))
        if None in reading.lines.values():
            data.untracked_frames += 1
        elif reading.lines:
            data.crossings.add(time, np.array(list(reading.crossed.values())))
        for measurement in reading.measurements():
            if measurement.measure not in CHARTED_MEASURES and measurement.sample is not None:
                data.add_other(measurement.series, Bucket.of_frame(np.array(measurement.sample)))

    def _add_density(self, density: DensityMap) -> None:
        if density.shape != self._density_sum.shape:
            resized = cv2.resize(density, size_of(self._density_sum), interpolation=cv2.INTER_AREA)
            density = resized * density.size / resized.size
        self._density_sum += density

    def _add_peak(self, new: _Peak) -> None:
        """Keep the highest few peaks that are well apart."""
        earlier = [peak for peak in self._peaks if new.time - peak.time >= REPORT.peak_separation]
        recent = [peak for peak in self._peaks if new.time - peak.time < REPORT.peak_separation]
        if all(new.people > peak.people for peak in recent):
            self._peaks = sorted([*earlier, new], key=lambda peak: -peak.people)[: REPORT.peaks]

    def _mean_heat(self) -> HeatPicture:
        """Draw the mean density. Passers-by leave a faint one, so it has a scale of its own."""
        size = even_size(self._first_frame.size, PICTURE_SIZING)
        mean = (self._density_sum / self._data.seen_frames).astype(np.float32)
        densest = float(cv2.blur(mean, (3, 3)).max()) * mean.size / SQUARES_PER_PICTURE
        hottest = max(REPORT.min_hottest, densest)
        grey = cv2.cvtColor(self._first_frame.picture(size), cv2.COLOR_RGB2GRAY)
        stretched = mean * (MAX_PEOPLE_PER_SQUARE / hottest)
        picture = draw_heat(
            np.dstack([grey] * 3), stretched, size[0] * size[1] / SQUARES_PER_PICTURE
        )
        return HeatPicture(_data_url(picture), _data_url(legend(LEGEND_SIZE)), hottest)

    def _picture_of(self, name: str, peak: _Peak) -> PeakPicture:
        size = even_size(peak.frame.size, PICTURE_SIZING)
        picture = draw_overlay(peak.frame, peak.reading, size, self._scene)
        return PeakPicture(name, peak.people, peak.frame, _data_url(picture))
