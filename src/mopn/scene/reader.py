"""Turning results into readings, for the commands, the server and the Python API."""

from typing import TYPE_CHECKING

from mopn.counting.result import Result
from mopn.scene.readings import Event, Reading

if TYPE_CHECKING:
    from mopn.scene.analyzer import SceneAnalyzer
    from mopn.scene.geometry import SceneGeometry


class SceneReader:
    """Turns one stream's results into readings. Without a scene, a reading is only its result."""

    def __init__(self, geometry: "SceneGeometry | None"):
        self.geometry = geometry
        self._analyzer: SceneAnalyzer | None = None  # made at the first result, which has the rate

    def read(self, result: Result) -> Reading:
        if self.geometry is None:
            return Reading(result)
        if self._analyzer is None:
            from mopn.scene.analyzer import SceneAnalyzer  # its libraries would slow a plain start

            self._analyzer = SceneAnalyzer(self.geometry, result.rate)
        return self._analyzer.read(result)

    def finish(self) -> list[Event]:
        """Cuts short the alerts that are still on, and returns their ends. Reading may go on."""
        return self._analyzer.finish() if self._analyzer else []
