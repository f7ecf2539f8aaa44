"""One camera, counted in a thread of its own for as long as the service runs."""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Literal, NamedTuple

from mopn.counting.result import Result
from mopn.counting.stream import FrameStream, open_unattended
from mopn.drawing.options import OVERLAY_PRIVACY, Privacy
from mopn.drawing.privacy import PrivacyFilter
from mopn.drawing.shapes import SceneDrawing
from mopn.scene.measures import Measurement, Series
from mopn.scene.readings import Event, Reading
from mopn.server.cameras.labelling import Labelling
from mopn.server.cameras.live_scene import LiveScene
from mopn.server.cameras.models import Models
from mopn.server.clock import unix_time
from mopn.server.site import CameraEntry, slug
from mopn.server.storage.history import History
from mopn.server.storage.scene_store import SceneStore
from mopn.video.frame import Frame

Status = Literal["starting", "live", "offline"]
RATE_WINDOW_FRAMES = 20  # over which the rate is measured
RETRY_SECONDS = 7  # after counting has failed
JOIN_SECONDS = 3  # for the thread to end, after which it is left behind

log = logging.getLogger(__name__)


class Latest(NamedTuple):
    """A camera's last counted frame, and what is needed to show it."""

    frame: Frame  # as its privacy lets it be shown
    reading: Reading  # with the line totals of all time
    drawing: SceneDrawing | None
    time: float  # Unix time
    suspended: list[Measurement] | None  # see `LiveScene`


class Camera:
    """Counts one source into the history, and keeps its latest reading for other threads."""

    def __init__(
        self,
        entry: CameraEntry,
        home: Path,
        data: Path,
        history: History,
        announce: Callable[[str, Event], None],
        privacy: Privacy = OVERLAY_PRIVACY,
    ):
        """Paths in `entry` are relative to `home`. `announce` gets the name and each event."""
        folder = data / "cameras" / slug(entry.name)
        self.name = entry.name
        scene = home / entry.scene if entry.scene else folder / "scene.toml"
        self.scenes = SceneStore(scene, required=entry.scene is not None)
        self.labelling = Labelling(folder / "labels")
        self.models = Models(folder / "models", entry.engine_options(home))
        self.outage: str | None = None  # its cause, while there is one
        self._fps = entry.fps
        self._privacy_filter = PrivacyFilter(privacy)
        self._history = history
        self._announce = announce
        self._source = open_unattended(entry.source.get_secret_value(), home, entry.fingerprint)
        self._source.on_change = self._set_outage
        self._scene = LiveScene(self.name, self.scenes, self._announce_in_unix_time)
        self._latest: Latest | None = None
        self._count_times: deque[float] = deque(maxlen=RATE_WINDOW_FRAMES)  # monotonic
        self._epoch = 0.0  # the Unix time at which the source's own time was 0
        self._thread = Thread(target=self._run, name="mopn-camera", daemon=True)

    @property
    def latest(self) -> Latest | None:
        """The last counted frame, or None unless it is live: an old count is never current."""
        latest = self._latest
        max_age = self._source.patience.seconds + 1 / self._fps
        if latest and time.monotonic() - self._count_times[-1] < max_age:
            return latest
        return None

    @property
    def status_without_picture(self) -> Status:
        """The status while `latest` is None."""
        return "offline" if self._count_times or self.outage else "starting"

    @property
    def scene_problem(self) -> str | None:
        return self._scene.problem

    @property
    def drawing(self) -> SceneDrawing | None:
        """That of the scene in use."""
        return self._scene.drawing

    @property
    def rate(self) -> float:
        """The measured number of counted frames a second, or 0 unless the camera is live."""
        times = list(self._count_times)
        if len(times) < 2 or not self.latest:
            return 0
        return (len(times) - 1) / (times[-1] - times[0])

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._source.stop.set()
        self.models.close()

    def join(self) -> None:
        self._thread.join(JOIN_SECONDS)

    def _run(self) -> None:
        stream = FrameStream(self._source, self._fps)
        while not self._source.stop.is_set():
            try:
                self._count_until_model_changes(stream)
            except Exception as error:  # the next frame may succeed
                log.exception("%s could not be counted", self.name)
                self._set_outage(f"counting failed ({type(error).__name__})")
                self._source.stop.wait(RETRY_SECONDS)
        self._scene.end_alerts()

    def _count_until_model_changes(self, stream: FrameStream) -> None:
        engine = self.models.engine
        with closing(stream.count(engine)) as counted:
            for frame, result in counted:
                self._record(frame, result)
                if self.models.engine is not engine:
                    return

    def total(self, series: Series) -> float:
        """Returns a running total of all time, which outlasts restarts and changes of scene."""
        return self._history.total(self.name, series)

    def _record(self, frame: Frame, result: Result) -> None:
        """Reads the scene in a frame, and announces its events. A blind frame is not kept."""
        reading = self._scene.read(result, self.rate)
        now = unix_time()
        self._epoch = now - (result.time or 0)
        if not result.problem:
            self._keep(self._privacy_filter.apply(frame, result), reading, now)
        elif result.sight == "lost" and result.problem != self.outage:
            self._set_outage(result.problem)
        for event in reading.events:
            self._announce_in_unix_time(event)
        if not result.problem:
            self.labelling.offer(frame, result)

    def _keep(self, frame: Frame, reading: Reading, now: float) -> None:
        """Stores a reading, and makes it the latest."""
        self._history.add(self.name, now, reading)
        totals = {
            name: None if crossings is None else self._history.totals(self.name, name)
            for name, crossings in reading.lines.items()
        }
        self._count_times.append(time.monotonic())
        drawing = self._scene.drawing_for(reading)
        self._latest = Latest(
            frame, replace(reading, lines=totals), drawing, now, self._scene.suspended
        )
        if self.outage:
            self._set_outage(None)

    def _set_outage(self, cause: str | None) -> None:
        """Notes why there are no pictures to count, or with None that they are back."""
        self.outage = cause
        if cause:
            self._latest = None
            self._scene.end_alerts()
        log.warning("%s is %s", self.name, f"offline: {cause}" if cause else "back")

    def _announce_in_unix_time(self, event: Event) -> None:
        happened = self._epoch + (event.time or 0)
        since = self._epoch + (event.since or 0)
        self._announce(self.name, replace(event, time=happened, since=since))
