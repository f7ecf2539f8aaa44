"""A served camera's scene, which may be edited, or be wrong, while counting goes on."""

import logging
import time
from collections.abc import Callable

from mopn.counting.result import Result
from mopn.drawing.shapes import SceneDrawing
from mopn.errors import MopnError
from mopn.scene.measures import Measurement
from mopn.scene.reader import SceneReader
from mopn.scene.readings import MAX_STEP_SECONDS, Event, Reading
from mopn.server.storage.scene_store import SceneStore

RELOAD_SECONDS = 1.0  # between two checks of the scene file

log = logging.getLogger(__name__)


class LiveScene:
    """Reads a camera's results with its scene file, which it reloads whenever that changes.

    A fault in the scene never stops the count. It is logged once, and kept in `problem`.
    """

    def __init__(self, camera_name: str, store: SceneStore, on_cut_short: Callable[[Event], None]):
        """`on_cut_short` gets the end of each alert that no reading will end."""
        self.problem: str | None = None
        # While a problem has the scene switched off: what is known of the numbers that are missing.
        self.suspended: list[Measurement] | None = None
        self._camera_name = camera_name
        self._store = store
        self._on_cut_short = on_cut_short
        self._reader = SceneReader(None)
        self.drawing: SceneDrawing | None = None
        self._version = ""  # of the file, when it was last put to use
        self._last_read_version: str | None = None  # whether it was right or wrong
        self._file_problem: str | None = None
        self._last_check = 0.0
        self._reload_if_changed()
        self._set_problem(self._file_problem)

    def read(self, result: Result, measured_rate: float) -> Reading:
        """Returns the frame's reading: of the whole picture alone, if the scene does not fit it.

        `measured_rate` is in frames a second, and 0 while it is not known.
        """
        if time.monotonic() - self._last_check > RELOAD_SECONDS:
            self._reload_if_changed()
        geometry = self._reader.geometry
        try:
            reading = self._reader.read(result)
        except MopnError as error:
            self.end_alerts()
            self._set_problem(f"{error}; its zones, lines and alerts are off")
            self.suspended = geometry.blank_measurements() if geometry else []
            return Reading(result)
        self.suspended = [] if self._file_problem and not geometry else None
        too_slow = None in reading.lines.values() and 0 < measured_rate < 1 / MAX_STEP_SECONDS
        rate_problem = "too few frames a second to count lines" if too_slow else None
        self._set_problem(self._file_problem or rate_problem)
        return reading

    def drawing_for(self, reading: Reading) -> SceneDrawing | None:
        """Returns the scene's drawing, unless a problem has left the reading without its shapes."""
        if self.problem and not (reading.zones or reading.lines):
            return None
        return self.drawing

    def end_alerts(self) -> None:
        """Cuts short the alerts that are on."""
        for event in self._reader.finish():
            self._on_cut_short(event)

    def _reload_if_changed(self) -> None:
        """Puts the scene file to use if it has changed, unless it is now wrong."""
        self._last_check = time.monotonic()
        last_read_version, self._last_read_version = self._last_read_version, None
        try:
            version = self._last_read_version = self._store.version()
            if version == last_read_version:
                return
            if version == self._version:
                self._file_problem = None  # a wrong edit may have been undone
                return
            geometry = self._store.geometry()
        except MopnError as error:
            self._file_problem = str(error)
            if self._reader.geometry:
                self._file_problem += "; the scene before it is in use"
            return
        for event in self._reader.change_scene(geometry):
            self._on_cut_short(event)
        self._version = version
        self.drawing = SceneDrawing(geometry) if geometry else None
        self._file_problem = None

    def _set_problem(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.warning("%s: %s", self._camera_name, problem)
        self.problem = problem
