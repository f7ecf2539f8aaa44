"""One camera, counted in a thread of its own for as long as the service runs."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Literal, NamedTuple

from mopn.counting.pipeline import count_frames
from mopn.counting.result import Result
from mopn.drawing.shapes import SceneDrawing
from mopn.engines.options import EngineOptions
from mopn.errors import MopnError
from mopn.scene.analyzer import SceneAnalyzer
from mopn.scene.readings import MAX_STEP_SECONDS, Event, Reading
from mopn.server.cameras.labelling import Labelling
from mopn.server.cameras.models import Models
from mopn.server.site import CameraEntry, slug
from mopn.server.storage.history import History
from mopn.server.storage.scene_store import SceneStore
from mopn.video.feeds import looped, paced
from mopn.video.frame import Frame
from mopn.video.live import SILENCE, LiveSource
from mopn.video.source import at_most, open_live, open_source

Status = Literal["starting", "live", "offline"]
RATE_FRAMES = 20  # over which the rate is measured
CHECK_SCENE_EVERY = 1.0  # seconds

log = logging.getLogger(__name__)


class Latest(NamedTuple):
    frame: Frame
    reading: Reading  # with the line totals of all time
    drawing: SceneDrawing | None
    time: float  # Unix time


def _played(path: Path) -> Iterator[Frame]:
    try:
        footage = open_source(path)
        yield from paced(looped(footage, footage.rate))
    except MopnError:  # its message would repeat a mistyped address, password and all
        raise MopnError("its source is not a URL, a webcam, or footage that can be read") from None


class Camera:
    def __init__(
        self,
        entry: CameraEntry,
        home: Path,
        data: Path,
        history: History,
        announce: Callable[[str, Event], None],
    ):
        """Paths in `entry` are relative to `home`."""
        self.name, self._fps, folder = entry.name, entry.fps, data / "cameras" / slug(entry.name)
        self._history, self._announce = history, announce
        source = entry.source.get_secret_value()
        self._source = open_live(source) or LiveSource(partial(_played, home / source))
        self._source.unattended, self._source.on_change = True, self._changed
        self.scenes = SceneStore(home / entry.scene if entry.scene else folder / "scene.toml")
        self.labelling = Labelling(folder / "labels")
        model = entry.model and home / entry.model
        self.models = Models(
            folder / "models",
            EngineOptions(
                model=model,
                megapixels=entry.megapixels,
                every_frame=entry.every_frame,
                device=entry.device,
            ),
        )
        self.outage: str | None = None  # its cause
        self.scene_problem: str | None = None
        self._latest: Latest | None = None
        self._counted: deque[float] = deque(maxlen=RATE_FRAMES)
        self._watch: SceneAnalyzer | None = None
        self._scene_checked = 0.0
        self._scene_version = self._file_problem = ""
        self._drawing: SceneDrawing | None = None
        self._check_scene()
        self._complain(self._file_problem)
        self._thread = Thread(target=self._run, name="mopn-camera", daemon=True)

    @property
    def latest(self) -> Latest | None:
        """None unless it is live: an old count is never passed off as current."""
        latest = self._latest
        return (
            latest
            if latest and time.monotonic() - self._counted[-1] < SILENCE + 1 / self._fps
            else None
        )

    @property
    def status_without_picture(self) -> Status:
        return "offline" if self._counted or self.outage else "starting"

    @property
    def rate(self) -> float:
        moments = list(self._counted)
        return (len(moments) - 1) / (moments[-1] - moments[0]) if moments[1:] and self.latest else 0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._source.stop.set()
        self.models.close()

    def join(self) -> None:
        self._thread.join(3)

    def _changed(self, cause: str | None) -> None:
        self.outage = cause
        if cause:
            self._latest = None
            self._end_alerts()
        log.warning("%s is %s", self.name, f"offline: {cause}" if cause else "back")

    def _run(self) -> None:
        frames = iter(at_most(self._source, self._fps))
        while not self._source.stop.is_set():
            engine = self.models.engine
            try:
                for frame, result in count_frames(frames, engine, runs_ahead=False):
                    self._record(frame, result)
                    if self.models.engine is not engine:
                        break
            except Exception as error:  # a service outlives any one frame
                log.exception("%s could not be counted", self.name)
                self._changed(f"counting failed ({type(error).__name__})")
                self._source.stop.wait(SILENCE)
        self._end_alerts()

    def _check_scene(self) -> None:
        self._scene_checked = time.monotonic()
        try:
            if (version := self.scenes.version()) == self._scene_version:
                return
            self._scene_version, geometry = version, self.scenes.geometry()
        except MopnError as error:
            self._file_problem = str(error) + "; the scene before it is in use" * bool(self._watch)
            return
        self._end_alerts()
        self._watch = SceneAnalyzer(geometry) if geometry else None
        self._drawing = SceneDrawing(geometry) if geometry else None
        self._file_problem = ""

    def _complain(self, problem: str) -> None:
        if problem and problem != self.scene_problem:
            log.warning("%s: %s", self.name, problem)
        self.scene_problem = problem or None

    def _read(self, result: Result) -> Reading:
        """With a scene that cannot be used, the whole picture is still counted."""
        if time.monotonic() - self._scene_checked > CHECK_SCENE_EVERY:
            self._check_scene()
        try:
            reading = self._watch.read(result) if self._watch else Reading(result)
        except MopnError as error:
            self._end_alerts()
            self._complain(f"{error}; its zones, lines and alerts are off")
            return Reading(result)
        too_slow = None in reading.lines.values() and 0 < self.rate < 1 / MAX_STEP_SECONDS
        self._complain(self._file_problem or "too few frames a second to count lines" * too_slow)
        return reading

    def _record(self, frame: Frame, result: Result) -> None:
        reading, now = self._read(result), time.time()
        self._epoch = now - (result.time or 0)
        self._history.add(self.name, now, reading)
        lines = {
            name: each and self._history.totals(self.name, name)
            for name, each in reading.lines.items()
        }
        self._counted.append(time.monotonic())
        drawing = (
            self._drawing if reading.zones or reading.lines or not self.scene_problem else None
        )
        self._latest, self.outage = Latest(frame, replace(reading, lines=lines), drawing, now), None
        for event in reading.events:
            self._tell(event)
        self.labelling.offer(frame, result)

    def _tell(self, event: Event) -> None:
        moment, since = (self._epoch + (each or 0) for each in (event.time, event.since))
        self._announce(self.name, replace(event, time=moment, since=since))

    def _end_alerts(self) -> None:
        for event in self._watch.finish() if self._watch else ():
            self._tell(event)
