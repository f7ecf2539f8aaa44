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
        self._rate: float | None = None

    def read(self, result: Result) -> Reading:
        analyzer = self._analyzer_for(result)
        return analyzer.read(result) if analyzer else Reading(result)

    def reread(self, reading: Reading) -> Reading:
        """Runs the totals and alerts on through a reading of a part that was counted by itself."""
        analyzer = self._analyzer_for(reading.result)
        return analyzer.reread(reading) if analyzer else reading

    def change_scene(self, geometry: "SceneGeometry | None") -> list[Event]:
        """Reads on with another scene. Unchanged alerts run on; returns the ends of the others."""
        earlier, self._analyzer, self.geometry = self._analyzer, None, geometry
        if earlier is None:
            return []
        if geometry is None:
            return earlier.finish()
        self._analyzer = self._analyzer_of(geometry)
        return self._analyzer.take_over(earlier)

    def finish(self) -> list[Event]:
        """Cuts short the alerts that are still on, and returns their ends. Reading may go on."""
        return self._analyzer.finish() if self._analyzer else []

    def _analyzer_for(self, result: Result) -> "SceneAnalyzer | None":
        self._rate = result.rate
        if self.geometry and self._analyzer is None:
            self._analyzer = self._analyzer_of(self.geometry)
        return self._analyzer

    def _analyzer_of(self, geometry: "SceneGeometry") -> "SceneAnalyzer":
        from mopn.scene.analyzer import SceneAnalyzer  # its libraries would slow a plain start

        return SceneAnalyzer(geometry, self._rate)
