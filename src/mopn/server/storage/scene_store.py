"""A camera's scene file, which the editor and a text editor may both change."""

import hashlib
import os
from pathlib import Path
from threading import Lock
from typing import Any

import tomlkit

from mopn.errors import ConflictError
from mopn.files import read_text, write_text
from mopn.scene.geometry import SceneGeometry
from mopn.scene.schema import SCENE, SceneFile

NO_FILE = "none"  # the version of a file that does not exist


def _plain(value: Any) -> Any:
    """Turns tuples into lists and whole floats into integers, as a person would type them."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_data(scene: SceneFile) -> dict[str, Any]:
    return _plain(scene.model_dump(exclude_unset=True, exclude_none=True))


def _update_table(table: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Edits a TOML table from `old` to `new`, touching only what differs, so that comments stay."""
    spellings = {key.lower(): key for key in table}
    for key in old.keys() - new.keys():
        del table[spellings[key]]
    for key, value in new.items():
        spelling = spellings.get(key, key)
        before = old.get(key)
        if before and isinstance(value, dict):
            _update_table(table[spelling], before, value)
        elif before and isinstance(value, list) and isinstance(value[0], dict):
            _update_tables(table[spelling], before, value)
        elif value != before:
            table[spelling] = value


def _update_tables(tables: Any, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    """Edits an array of tables, such as the zones, from `old` to `new`.

    Deleted entries go first, so that those after them keep their own comments.
    """
    old = list(old)
    changed = [index for index, entry in enumerate(old) if entry not in new]
    deleted = changed[: max(0, len(old) - len(new))]
    for index in reversed(deleted):
        del tables[index]
        del old[index]
    for table, before, entry in zip(tables, old, new, strict=False):
        _update_table(table, before, entry)
    for entry in new[len(old) :]:
        tables.append(entry)


class SceneStore:
    """Reads and saves one scene file. Only `save` makes it, if it does not exist."""

    def __init__(self, path: Path, required: bool = False):
        """A missing file is an error if it is `required`, which it is once it has been read."""
        self.path = path
        self._required = required
        self._lock = Lock()

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)  # noqa: PTH110 - `Path` raises in a forbidden folder

    def text(self) -> str:
        return read_text(self.path) if self.exists else ""

    def version(self) -> str:
        """Returns a digest of the file's text, which changes with any edit."""
        if not self.exists:
            return NO_FILE
        return hashlib.blake2b(self.text().encode(), digest_size=8).hexdigest()

    def geometry(self) -> SceneGeometry | None:
        """Returns the scene, or None if none has been drawn yet."""
        if not (self._required or self.exists):
            return None
        geometry = SceneGeometry(SCENE.read(self.path), self.path.name)
        self._required = True
        return geometry

    def content(self) -> dict[str, Any] | None:
        """Returns the keys that the file sets, as JSON data."""
        return _as_data(SCENE.read(self.path)) if self.exists else None

    def save(self, content: dict[str, Any], version: str) -> None:
        """Saves an edited scene, unless it is wrong or the file is no longer at `version`."""
        scene = SCENE.check(content, "The scene")
        SceneGeometry(scene, "The scene")  # only for its checks
        with self._lock:
            if version != self.version():
                raise ConflictError("The scene has changed since you opened it: reload the page.")
            document = tomlkit.parse(self.text())
            wanted = {key: value for key, value in _as_data(scene).items() if value}
            _update_table(document, self.content() or {}, wanted)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_text(self.path.resolve(), tomlkit.dumps(document))
