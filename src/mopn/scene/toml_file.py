"""Reading a TOML file of entries. Every complaint names its entry."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from mopn.errors import MopnError
from mopn.files import read_text


def up_to(most: int) -> Any:
    """A list is given up at its first fault: a complaint for each item could fill the memory."""
    return Field(max_length=most, fail_fast=True)


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _any_letter_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        lowered = {key.lower(): value for key, value in given.items()}
        if len(lowered) < len(given):
            raise ValueError("a key is given twice, in different letter case")
        return lowered


MAX_BYTES = 2**20
Whole = TypeVar("Whole", bound=Entry)
BACKSLASHES = "put a path with backslashes in single quotes"
# What people type that TOML forbids, and the remedy.
SLIPS = {
    r"=\s*-?\d+,\d": "write decimals with a point",
    r"[\d\]]\s*;": "separate values with commas, and write decimals with a point",
    "[\u201c\u201d\u201e\u2018\u2019]": "use straight quotes",
    "[\xa0\u202f\u3000]": "it holds a special space: type an ordinary one",
    r'=\s*"[^"]*\\': BACKSLASHES,
    r"=\s*(True|False|TRUE|FALSE)\b": "write true or false in lower case",
    r"=\s*(?!true|false)[^\W\d]": "put text in quotes",
    r"^\s*\w[^=\[\]]*$": "begin a title or a note with #",
}


def entry_name(kind: str, index: int, name: object = None) -> str:
    return f"{kind} {index + 1}" + (f" ({name!r})" if name else "")


def _remedy(text: str, error: Exception) -> str:
    """It never repeats the line, which may hold a password."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    slips = (remedy for slip, remedy in SLIPS.items() if re.search(slip, line[:1000]))
    return next((f"; {remedy}" for remedy in slips), "")


@dataclass(frozen=True)
class TomlFormat(Generic[Whole]):
    whole: type[Whole]
    tables: Mapping[str, type[Entry]]
    shapes: Mapping[str, str]  # how a key's value is written, for when it is not

    def read(self, path: Path) -> Whole:
        text = read_text(path, MAX_BYTES)
        try:
            content = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise MopnError(
                f"cannot read {path}: it is not valid TOML: {error}{_remedy(text, error)}"
            ) from error
        return self.check(content, str(path))

    def check(self, content: dict[str, Any], name: str) -> Whole:
        try:
            return self.whole.model_validate(content)
        except ValidationError as error:  # not chained, because it repeats values such as passwords
            raise MopnError(": ".join([name, *self._complaint(error, content)])) from None

    def _complaint(self, error: ValidationError, content: dict[str, Any]) -> list[str]:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        path, place = list(fault["loc"]), []
        table: type[Entry] = self.whole
        if len(path) > 1 and path[0] in self.tables:
            table = self.tables[kind := str(path.pop(0))]
            place.append(kind)
            if isinstance(index := path[0], int):
                given = next(value for key, value in content.items() if key.lower() == kind)[index]
                place[0] = entry_name(kind, index, isinstance(given, dict) and given.get("name"))
                path.pop(0)
        key, problem = str(path[0]) if path else "", fault["type"]
        if problem == "extra_forbidden":
            hint = f"expected {', '.join(table.model_fields)}"
            if key in self.whole.model_fields:
                hint = "it belongs at the top of the file"
            elif guess := get_close_matches(key, table.model_fields, 1):
                hint = f"did you mean {guess[0]!r}?"
            return [*place, f"unknown key {key!r}; {hint}"]
        if problem == "missing" and len(path) == 1:
            return [*place, f"`{key}` is missing"]
        cause = fault["msg"].removeprefix("Value error, ")
        if problem == "too_long" and (most := fault["ctx"]["max_length"]) > 2:
            cause = f"there are more than the limit of {most}"
        elif key in self.shapes and problem in ("missing", "too_long", "tuple_type", "model_type"):
            cause = f"expected {self.shapes[key]}"
        return [*place, *filter(None, [key]), cause[0].lower() + cause[1:]]
