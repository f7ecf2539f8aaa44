"""A camera's scene file, which the editor and a text editor may both change."""

import hashlib
from pathlib import Path
from threading import Lock
from typing import Any

import tomlkit

from mopn.errors import ConflictError
from mopn.files import read_text, write_text
from mopn.scene.geometry import SceneGeometry
from mopn.scene.schema import SCENE, SceneFile


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_data(scene: SceneFile) -> dict[str, Any]:
    return _plain(scene.model_dump(exclude_unset=True, exclude_none=True))


def _update(table: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Touches only what has changed, so that a user's comments stay."""
    spellings = {key.lower(): key for key in table}
    for key in old.keys() - new.keys():
        del table[spellings[key]]
    for key, value in new.items():
        spelt, before = spellings.get(key, key), old.get(key)
        if isinstance(value, dict) and before:
            _update(table[spelt], before, value)
        elif before and isinstance(value, list) and isinstance(value[0], dict):
            _update_entries(table[spelt], before, value)
        elif value != before:
            table[spelt] = value


def _update_entries(tables: Any, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    old, gone = list(old), [number for number, each in enumerate(old) if each not in new]
    for number in reversed(gone[: max(0, len(old) - len(new))]):
        del tables[number], old[number]
    for table, before, entry in zip(tables, old, new, strict=False):
        _update(table, before, entry)
    for entry in new[len(old) :]:
        tables.append(entry)


class SceneStore:
    def __init__(self, path: Path):
        self.path, self._lock = path, Lock()

    def text(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def version(self) -> str:
        return hashlib.blake2b(self.text().encode(), digest_size=8).hexdigest()

    def geometry(self) -> SceneGeometry | None:
        return SceneGeometry(SCENE.read(self.path), self.path.name) if self.path.exists() else None

    def content(self) -> dict[str, Any] | None:
        return _as_data(SCENE.read(self.path)) if self.path.exists() else None

    def save(self, content: dict[str, Any], version: str) -> None:
        """`version` is that of the scene which was edited."""
        scene = SCENE.check(content, "The scene")
        SceneGeometry(scene, "The scene")
        with self._lock:
            if version != self.version():
                raise ConflictError("The scene has changed since you opened it: reload the page.")
            document = tomlkit.parse(self.text())
            wanted = {key: value for key, value in _as_data(scene).items() if value}
            _update(document, self.content() or {}, wanted)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_text(self.path.resolve(), tomlkit.dumps(document))
