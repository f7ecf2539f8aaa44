"""`Scene`, the Python API for zones, lines and alerts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mopn.counting.result import Result
from mopn.errors import UsageError
from mopn.scene.geometry import SceneGeometry
from mopn.scene.reader import SceneReader
from mopn.scene.readings import Reading
from mopn.scene.schema import SCENE

DICT_NAME = "the scene"  # in messages, where a file's name would be


def _as_parsed(value: Any) -> Any:
    """Copies mappings, tuples and arrays into the dicts and lists that a TOML file gives."""
    if isinstance(value, Mapping):
        return {str(key): _as_parsed(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_parsed(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


class Scene:
    """Zones, lines and alerts. It keeps nothing between calls, so it serves many streams."""

    def __init__(self, path: str | os.PathLike[str] | Mapping[str, Any]):
        """Takes a scene file's path, or a dict with the keys of such a file."""
        if isinstance(path, Mapping):
            self.geometry = SceneGeometry(SCENE.check(_as_parsed(path), DICT_NAME), DICT_NAME)
        elif isinstance(path, str | os.PathLike):
            self.geometry = SceneGeometry(SCENE.read(Path(path)), os.fspath(path))
        else:
            raise UsageError(f"a scene is a file's path or a dict, not {type(path).__name__}")

    def read(self, results: Iterable[Result]) -> Iterator[Reading]:
        """Gives one reading for each result of a stream, lazily."""
        if isinstance(results, Result):
            raise UsageError("read() takes an iterable of results: put a single one in a list")
        readings = map(SceneReader(self.geometry).read, results)
        return (replace(reading, geometry=self.geometry) for reading in readings)
