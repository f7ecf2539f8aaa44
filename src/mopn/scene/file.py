"""Reading a scene file. Every complaint names its entry."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from mopn.errors import MopnError
from mopn.files import read_text
from mopn.scene.entries import Alert, Entry, FloorPoints, Ignore, Line, Positive, Zone

MAX_ENTRIES = 200  # of each kind
MAX_BYTES = 2**22
Limited = Field(max_length=MAX_ENTRIES)
TABLES: dict[str, type[Entry]] = {
    "zone": Zone,
    "ignore": Ignore,
    "line": Line,
    "alert": Alert,
    "floor": FloorPoints,
}
SHAPES = {
    "size": "[width, height]",
    "inside": "one point [x, y]",
    "points": "two points [[x, y], [x, y]]",
    **dict.fromkeys(("polygon", "image", "metres"), "points [[x, y], [x, y], ...]"),
    **{kind: f"tables headed [[{kind}]]" for kind in TABLES},
    "floor": "one table headed [floor]",
}


class SceneFile(Entry):
    size: tuple[Positive, Positive]
    zone: Annotated[tuple[Zone, ...], Limited] = ()
    ignore: Annotated[tuple[Ignore, ...], Limited] = ()
    line: Annotated[tuple[Line, ...], Limited] = ()
    alert: Annotated[tuple[Alert, ...], Limited] = ()
    floor: FloorPoints | None = None


def entry_name(kind: str, index: int, name: object = None) -> str:
    return f"{kind} {index + 1}" + (f" ({name!r})" if name else "")


def _complaint(error: ValidationError, content: dict[str, Any]) -> str:
    # A misspelt key is also a missing one, and the misspelling is the cause.
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    path, place = list(fault["loc"]), []
    table: type[Entry] = SceneFile
    if len(path) > 1 and path[0] in TABLES:
        table = TABLES[kind := str(path.pop(0))]
        place.append(kind)
        if isinstance(index := path[0], int):
            given = next(value for key, value in content.items() if key.lower() == kind)[index]
            place[0] = entry_name(
                kind, index, given.get("name") if isinstance(given, dict) else None
            )
            path.pop(0)
    key, kind_of_fault = str(path[0]) if path else "", fault["type"]
    if kind_of_fault == "extra_forbidden":
        guess = get_close_matches(key, table.model_fields, 1)
        hint = (
            f"did you mean {guess[0]!r}?" if guess else f"expected {', '.join(table.model_fields)}"
        )
        if key == "size":
            hint = "it belongs at the top of the file"
        return ": ".join([*place, f"unknown key {key!r}; {hint}"])
    if kind_of_fault == "missing" and len(path) == 1:
        return ": ".join([*place, f"`{key}` is missing"])
    cause = fault["msg"].removeprefix("Value error, ")
    if kind_of_fault == "too_long" and (most := fault["ctx"]["max_length"]) > 2:
        cause = f"there are more than the limit of {most}"
    elif key in SHAPES and kind_of_fault in ("missing", "too_long", "tuple_type", "model_type"):
        cause = f"expected {SHAPES[key]}"
    return ": ".join([*place, *filter(None, [key]), cause[0].lower() + cause[1:]])


def read_scene_file(path: Path) -> SceneFile:
    try:
        content = tomllib.loads(read_text(path, MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MopnError(f"cannot read {path}: it is not valid TOML: {error}") from error
    try:
        return SceneFile.model_validate(content)
    except ValidationError as error:
        raise MopnError(f"{path}: {_complaint(error, content)}") from error
