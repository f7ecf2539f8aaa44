"""`Scene`, the Python API for zones, lines and alerts."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mopn.counting.result import Result
from mopn.scene.geometry import SceneGeometry
from mopn.scene.reader import SceneReader
from mopn.scene.readings import Reading
from mopn.scene.schema import SCENE


class Scene:
    """A scene file. It keeps nothing between calls, so it serves any number of streams."""

    def __init__(self, path: str | os.PathLike[str]):
        self.geometry = SceneGeometry(SCENE.read(Path(path)), os.fspath(path))

    def read(self, results: Iterable[Result]) -> Iterator[Reading]:
        """Gives one reading for each result of a stream, lazily."""
        return map(SceneReader(self.geometry).read, results)
