"""The labels CSV: `frame,x,y`, one row a head."""

import re
from collections.abc import Iterator
from pathlib import Path

from mopn.errors import MopnError
from mopn.labels.formats.marks import Mark, Shape
from mopn.labels.formats.table import cells_of

COLUMNS = ("frame", "x", "y")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# 1,234 and 1.234 are a thousand or so in one country, and one and a bit in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][.,]\d{3}")
# Beside a decimal mark, or as a space, a thousands mark is not in doubt: 1,300.25 and 1 300.
THOUSANDS_MARK = re.compile(r"(?<=^\d)(,(?=\d{3}\.)|\.(?=\d{3},)|[\s'](?=\d{3}\b))")


def read(path: Path, text: str) -> Iterator[Mark]:
    # A mark is a decimal one if any number has it where no thousands mark could stand.
    decimal_marks: set[str] = set()
    doubts: dict[str, str] = {}  # for each mark, the first number that may hold thousands

    def number(text: str, place: str) -> float:
        text = THOUSANDS_MARK.sub("", text)
        if not NUMBER.fullmatch(text):
            raise MopnError(f"{place}: x and y must both be numbers, or both empty; found {text!r}")
        if THOUSANDS_OR_DECIMAL.fullmatch(text):
            doubts.setdefault(text[1], f"{place}: {text}")
        else:
            decimal_marks.update(mark for mark in ".," if mark in text)
        return float(text.replace(",", "."))

    delimiter = ""
    for place, delimiter, (frame, x, y) in cells_of(path, text, COLUMNS):  # noqa: B007
        shape = Shape(number(x, place), number(y, place)) if x or y else None
        yield Mark(place, frame, shape, may_be_index=True)
    if delimiter == "," and not decimal_marks:
        decimal_marks.add(".")
    for mark, doubt in doubts.items():
        if mark not in decimal_marks:
            raise MopnError(f"{doubt} could be a decimal or thousands: write it without separators")
