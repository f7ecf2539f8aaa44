"""The labels CSV: `frame,x,y`, one row a head."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mopn.annotations.annotation import Annotation, Shape
from mopn.annotations.formats.text import cells_of
from mopn.arrays import Points
from mopn.csv_text import as_csv
from mopn.errors import MopnError
from mopn.files import GrowingFile

COLUMNS = ("frame", "x", "y")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# 1,234 and 1.234 are a thousand or so in one country, and one and a bit in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][.,]\d{3}")
# Beside a decimal mark, or as a space, a thousands mark is not in doubt: 1,300.25 and 1 300.
THOUSANDS_MARK = re.compile(r"(?<=^\d)(,(?=\d{3}\.)|\.(?=\d{3},)|[\s'](?=\d{3}\b))")


def read(path: Path, text: str) -> Iterator[Annotation]:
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
        yield Annotation(place, frame, shape, may_be_index=True)
    if delimiter == "," and not decimal_marks:
        decimal_marks.add(".")
    for mark, doubt in doubts.items():
        if mark not in decimal_marks:
            raise MopnError(f"{doubt} could be a decimal or thousands: write it without separators")


class LabelsCsvWriter:
    """Writes a labels CSV, a frame at a time."""

    def __init__(self, path: Path):
        self._file = GrowingFile(path)
        self._file.add(as_csv([COLUMNS]))

    def add(self, frame: int | str, heads: Points) -> None:
        points: Iterable[Sequence[str]] = [(f"{x:.1f}", f"{y:.1f}") for x, y in heads] or [("", "")]
        self._file.add(as_csv((frame, *point) for point in points))  # never some of a frame's heads

    def close(self) -> None:
        self._file.close()
