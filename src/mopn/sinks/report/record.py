"""The report of one run over footage: its figures, its peaks and its mean heat."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from mopn.arrays import Picture, size_of
from mopn.drawing.heat import HOTTEST, SQUARES, draw_heat, legend
from mopn.drawing.overlay import even_size, overlaid
from mopn.files import write_text
from mopn.scene.readings import Event, Reading
from mopn.sinks.report.page import MOST_ALERTS, Figures, render
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.sizing import Sizing

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing

PEAKS, PEAK_SEPARATION = 3, 10.0  # of the whole picture; seconds, or images, between two
PICTURED_ZONES = 9
PICTURES = Sizing.of(800 * 500)
FAINTEST = 0.02  # people a square at the top of the scale, so that an empty scene stays dark


class Peak(NamedTuple):
    people: float
    moment: float
    frame: Frame
    reading: Reading


def _address(picture: Picture) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(to_jpeg(picture, 80)).decode()


class Report:
    """The file is written when the run ends, however it ends."""

    def __init__(
        self, path: Path, title: str, first: tuple[Frame, Reading], scene: "SceneDrawing | None"
    ):
        self._path, self._title, self._scene = path, title, scene
        self._first, reading = first
        self._figures = Figures(list(reading.zones), list(reading.lines))
        self._heat = np.zeros(reading.result.density.shape)
        self._peaks: list[Peak] = []
        self._zone_peaks: dict[str, Peak] = {}
        self.incomplete = ""  # why, if the run did not reach the source's end

    def write(self, frame: Frame, reading: Reading) -> None:
        figures, result = self._figures, reading.result
        moment = frame.index if frame.time is None else frame.time
        figures.frames, figures.end = figures.frames + 1, frame.time
        figures.counts.add(
            moment, np.array([result.count, *(each.count for each in reading.zones.values())])
        )
        if None in reading.lines.values():
            figures.unfollowed += 1
        elif reading.lines:
            figures.flows.add(moment, np.array(list(reading.crossed.values())))
        density = result.density
        if density.shape != self._heat.shape:
            resized = cv2.resize(density, size_of(self._heat), interpolation=cv2.INTER_AREA)
            density = resized * density.size / resized.size
        self._heat += density
        self._add_peak(Peak(result.count, moment, frame, reading))
        for name in figures.zones[:PICTURED_ZONES]:
            people = reading.zones[name].count
            if name not in self._zone_peaks or people > self._zone_peaks[name].people:
                self._zone_peaks[name] = Peak(people, moment, frame, reading)

    def _add_peak(self, new: Peak) -> None:
        apart = [each for each in self._peaks if new.moment - each.moment >= PEAK_SEPARATION]
        near = (each for each in self._peaks if new.moment - each.moment < PEAK_SEPARATION)
        if all(new.people > each.people for each in near):
            self._peaks = sorted([*apart, new], key=lambda each: -each.people)[:PEAKS]

    def announce(self, event: Event) -> None:
        self._figures.alerts_started += event.event == "start"
        if event.event == "end" and len(self._figures.alerts) < MOST_ALERTS:
            self._figures.alerts.append(event)

    def _mean_heat(self) -> dict[str, Any]:
        """Walkers leave a faint mean, so this map has its own scale, which its legend states."""
        size = even_size(self._first.size, PICTURES)
        mean = (self._heat / self._figures.frames).astype(np.float32)
        hottest = max(FAINTEST, float(cv2.blur(mean, (3, 3)).max()) * mean.size / SQUARES)
        grey = np.dstack([cv2.cvtColor(self._first.picture(size), cv2.COLOR_RGB2GRAY)] * 3)
        picture = draw_heat(grey, mean * (HOTTEST / hottest), size[0] * size[1] / SQUARES)
        return {
            "picture": _address(picture),
            "legend": _address(legend((256, 8))),
            "hottest": hottest,
        }

    def _pictured(self, peak: Peak) -> str:
        size = even_size(peak.frame.size, PICTURES)
        return _address(overlaid(peak.frame, peak.reading, size, self._scene))

    def close(self) -> None:
        if self._figures.frames:
            named = [*(("Whole picture", peak) for peak in self._peaks), *self._zone_peaks.items()]
            peaks = [(name, peak, self._pictured(peak)) for name, peak in named]
            page = render(self._title, self._figures, peaks, self._mean_heat(), self.incomplete)
            write_text(self._path, page)
