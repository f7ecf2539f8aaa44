"""The scene file."""

from typing import Annotated

from pydantic import Field

from mopn.scene.entries import Alert, Entry, FloorPoints, Ignore, Line, Positive, Zone
from mopn.scene.toml_file import TomlFormat

Limited = Field(max_length=200)


class SceneFile(Entry):
    size: tuple[Positive, Positive]
    zone: Annotated[tuple[Zone, ...], Limited] = ()
    ignore: Annotated[tuple[Ignore, ...], Limited] = ()
    line: Annotated[tuple[Line, ...], Limited] = ()
    floor: FloorPoints | None = None
    alert: Annotated[tuple[Alert, ...], Limited] = ()


SCENE = TomlFormat(
    SceneFile,
    tables={"zone": Zone, "ignore": Ignore, "line": Line, "floor": FloorPoints, "alert": Alert},
    shapes={
        "size": "[width, height]",
        "inside": "one point [x, y]",
        "points": "two points [[x, y], [x, y]]",
        **dict.fromkeys(("polygon", "image", "metres"), "points [[x, y], [x, y], ...]"),
        **{kind: f"tables headed [[{kind}]]" for kind in ("zone", "ignore", "line", "alert")},
        "floor": "one table headed [floor]",
    },
)
