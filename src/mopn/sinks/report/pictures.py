"""A report's pictures. The frames given here have been through a `PrivacyFilter`."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, Picture, size_of
from mopn.drawing.heat import SQUARES_PER_PICTURE, draw_heat, legend
from mopn.drawing.options import Privacy
from mopn.drawing.overlay import draw_still, even_size
from mopn.scene.measures import WHOLE_PICTURE
from mopn.scene.readings import Reading
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.sizing import Sizing

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing

PICTURE_SIZING = Sizing.of(800 * 500)
LEGEND_SIZE = (256, 8)
JPEG_QUALITY = 80


@dataclass(frozen=True)
class PictureSettings:
    """Which pictures a run's report has."""

    peaks: int = 3
    """How many peaks of the whole picture are shown."""
    peak_separation: float = 10.0
    """Seconds, or images without times. Of two peaks that are nearer, the higher is kept."""
    peak_separation_share: float = 0.05
    """The same as a share of the run, so that a day's peaks are not all in one minute."""
    pictured_zones: int = 9
    """How many zones have their peak shown. Each keeps a frame in memory."""
    min_hottest: float = 0.02
    """People a square: the least top of the colour scale, so that an empty scene stays dark."""


PICTURES = PictureSettings()


class PeakPicture(NamedTuple):
    """A frame at which the whole picture or a zone was fullest."""

    people: dict[str, float]  # by each name whose peak it is; the whole picture's is empty
    time: float
    frame: Frame
    url: str


class HeatPicture(NamedTuple):
    """The mean density, and its colour scale."""

    url: str
    legend_url: str


class Pictures(NamedTuple):
    """All that a report has, as data URLs. A history keeps no frames, so it has only a `view`."""

    privacy: Privacy = "off"
    peaks: Sequence[PeakPicture] = ()
    heat: HeatPicture | None = None
    view: str | None = None


def _data_url(picture: Picture) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(to_jpeg(picture, JPEG_QUALITY)).decode()


def view_picture(frame: Frame, scene: "SceneDrawing | None") -> str:
    """Shows where a camera's zones and lines are."""
    picture = frame.picture(even_size(frame.size, PICTURE_SIZING)).copy()
    if scene:
        scene.draw_plan(picture)
    return _data_url(picture)


class _Peak(NamedTuple):
    people: float
    time: float
    frame: Frame
    reading: Reading


class PictureRecorder:
    """Keeps the few frames and the mean density that a run's pictures are made of."""

    def __init__(self, scene: "SceneDrawing | None", start: float):
        self._scene = scene
        self._start = start
        self._frames = 0
        self._density_sum: Array = np.zeros(0)
        self._peaks: list[_Peak] = []  # the highest first
        self._zone_peaks: dict[str, _Peak] = {}

    def add(self, time: float, frame: Frame, reading: Reading) -> None:
        self._add_density(reading.result.density)
        self._add_peak(_Peak(reading.result.count, time, frame, reading))
        for name, zone in islice(reading.zones.items(), PICTURES.pictured_zones):
            if name not in self._zone_peaks or zone.count > self._zone_peaks[name].people:
                self._zone_peaks[name] = _Peak(zone.count, time, frame, reading)

    def draw(self, privacy: Privacy) -> Pictures:
        if not self._frames:
            return Pictures()
        by_time: dict[float, PeakPicture] = {}  # one frame may hold several peaks
        of_picture = ((WHOLE_PICTURE, peak) for peak in self._peaks)
        for name, peak in (*of_picture, *self._zone_peaks.items()):
            if peak.time not in by_time:
                by_time[peak.time] = self._draw_peak(peak)
            by_time[peak.time].people[name] = peak.people
        return Pictures(privacy, list(by_time.values()), self._draw_heat())

    def _add_density(self, density: DensityMap) -> None:
        if not self._frames:
            self._density_sum = np.zeros(density.shape)
        elif density.shape != self._density_sum.shape:
            resized = cv2.resize(density, size_of(self._density_sum), interpolation=cv2.INTER_AREA)
            density = resized * density.size / resized.size
        self._density_sum += density
        self._frames += 1

    def _add_peak(self, new: _Peak) -> None:
        """Keeps the highest few peaks that are well apart."""
        apart = max(
            PICTURES.peak_separation, PICTURES.peak_separation_share * (new.time - self._start)
        )
        kept: list[_Peak] = []
        for peak in sorted([*self._peaks, new], key=lambda each: -each.people):
            if all(abs(peak.time - higher.time) >= apart for higher in kept):
                kept.append(peak)
        self._peaks = kept[: PICTURES.peaks]

    def _draw_peak(self, peak: _Peak) -> PeakPicture:
        size = even_size(peak.frame.size, PICTURE_SIZING)
        picture = draw_still(peak.frame, peak.reading, size, self._scene)
        return PeakPicture({}, peak.time, peak.frame, _data_url(picture))

    def _draw_heat(self) -> HeatPicture:
        """Draws the mean density. Passers-by leave a faint one, so it has a scale of its own."""
        frame = self._peaks[0].frame  # a day's first one would be of the night
        size = even_size(frame.size, PICTURE_SIZING)
        mean = (self._density_sum / self._frames).astype(np.float32)
        densest = float(cv2.blur(mean, (3, 3)).max()) * mean.size / SQUARES_PER_PICTURE
        hottest = max(PICTURES.min_hottest, densest)
        grey = cv2.cvtColor(frame.picture(size), cv2.COLOR_RGB2GRAY)
        picture = draw_heat(
            np.dstack([grey] * 3), mean, size[0] * size[1] / SQUARES_PER_PICTURE, hottest
        )
        if self._scene:
            self._scene.draw_plan(picture)
        return HeatPicture(_data_url(picture), _data_url(legend(LEGEND_SIZE)))
