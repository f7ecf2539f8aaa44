"""Reads a TOML file of entries. Every error message names its entry."""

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
from pydantic_core import ErrorDetails

from mopn.errors import MopnError
from mopn.files import read_text

MAX_BYTES = 2**20
MAX_SEARCHED = 1000  # characters of a wrong line, so that a huge one is not slow
BACKSLASHES = "put a path with backslashes in single quotes"
# What people type that TOML forbids, and the remedy.
TYPING_MISTAKES = {
    r"=\s*-?\d+,\d": "write decimals with a point",
    r"[\d\]]\s*;": "separate values with commas, and write decimals with a point",
    "[\u201c\u201d\u201e\u2018\u2019]": "use straight quotes",
    "[\xa0\u202f\u3000]": "it holds a special space: type an ordinary one",
    r'=\s*"[^"]*\\': BACKSLASHES,
    r"=\s*(True|False|TRUE|FALSE)\b": "write true or false in lower case",
    r"=\s*(?!true|false)[^\W\d]": "put text in quotes",
    r"^\s*\w[^=\[\]]*$": "begin a title or a note with #",
}


def up_to(most: int) -> Any:
    """Limit a list's length, and stop at its first error: one an item could fill the memory."""
    return Field(max_length=most, fail_fast=True)


class Entry(BaseModel):
    """A TOML table whose keys may have any letter case. Unknown keys are refused."""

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


Root = TypeVar("Root", bound=Entry)


def entry_name(kind: str, index: int, name: object = None) -> str:
    """Name an entry for a message, such as "zone 2 ('hall')". `index` counts from 0."""
    return f"{kind} {index + 1}" + (f" ({name!r})" if name else "")


def _remedy(text: str, error: Exception) -> str:
    """Suggest how to mend a syntax error, without repeating the line: it may hold a password."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    for pattern, remedy in TYPING_MISTAKES.items():
        if re.search(pattern, line[:MAX_SEARCHED]):
            return f"; {remedy}"
    return ""


@dataclass(frozen=True)
class TomlFormat(Generic[Root]):
    """A kind of file, such as a scene file, with what it takes to explain an error in one."""

    root: type[Root]
    tables: Mapping[str, type[Entry]]  # by their key in the root
    shapes: Mapping[str, str]  # how a key's value is written, for when it is not

    def read(self, path: Path) -> Root:
        text = read_text(path, MAX_BYTES)
        try:
            content = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise MopnError(
                f"cannot read {path}: it is not valid TOML: {error}{_remedy(text, error)}"
            ) from error
        return self.check(content, str(path))

    def check(self, content: dict[str, Any], name: str) -> Root:
        """Validate parsed content. `name` is what messages call it."""
        try:
            return self.root.model_validate(content)
        except ValidationError as error:  # not chained, because it repeats values such as passwords
            raise MopnError(": ".join([name, *self._explain(error, content)])) from None

    def _explain(self, error: ValidationError, content: dict[str, Any]) -> list[str]:
        """Return the parts of a message: the entry, if the error is in one, and what is wrong."""
        # A misspelt key is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        path = fault["loc"]
        if len(path) < 2 or path[0] not in self.tables:
            return self._describe(fault, self.root, path)
        kind, index = str(path[0]), path[1]
        if not isinstance(index, int):
            return [kind, *self._describe(fault, self.tables[kind], path[1:])]
        given = next(value for key, value in content.items() if key.lower() == kind)[index]
        entry = entry_name(kind, index, given.get("name") if isinstance(given, dict) else None)
        return [entry, *self._describe(fault, self.tables[kind], path[2:])]

    def _describe(
        self, fault: ErrorDetails, table: type[Entry], path: tuple[int | str, ...]
    ) -> list[str]:
        """Say what is wrong at `path` within a table."""
        key = str(path[0]) if path else ""
        problem = fault["type"]
        if problem == "extra_forbidden":
            return [f"unknown key {key!r}; {self._hint(key, table)}"]
        if problem == "missing" and len(path) == 1:
            return [f"`{key}` is missing"]
        cause = fault["msg"].removeprefix("Value error, ")
        if problem == "too_long" and fault["ctx"]["max_length"] > 2:  # a list, and not a pair
            cause = f"there are more than the limit of {fault['ctx']['max_length']}"
        elif key in self.shapes and problem in ("missing", "too_long", "tuple_type", "model_type"):
            cause = f"expected {self.shapes[key]}"
        cause = cause[0].lower() + cause[1:]
        return [key, cause] if key else [cause]

    def _hint(self, unknown_key: str, table: type[Entry]) -> str:
        if unknown_key in self.root.model_fields:
            return "it belongs at the top of the file"
        if guesses := get_close_matches(unknown_key, table.model_fields, 1):
            return f"did you mean {guesses[0]!r}?"
        return f"expected {', '.join(table.model_fields)}"
