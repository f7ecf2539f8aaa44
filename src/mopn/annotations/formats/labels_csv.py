"""Reading and writing the labels CSV: `frame,x,y`, one row a head."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mopn.annotations.annotation import Annotation, Shape
from mopn.annotations.formats.text import table_rows
from mopn.arrays import Points
from mopn.csv_text import as_csv
from mopn.errors import MopnError
from mopn.files import GrowingFile

COLUMNS = ("frame", "x", "y")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# 1,234 and 1.234 are a thousand or so in one country, and one and a bit in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][.,]\d{3}")
# Beside a decimal separator, or as a space, one for thousands is not in doubt: 1,300.25, 1 300.
THOUSANDS_SEPARATOR = re.compile(r"(?<=^\d)(,(?=\d{3}\.)|\.(?=\d{3},)|[\s'](?=\d{3}\b))")


class _NumberParser:
    """Parses one file's numbers, whose decimal separator may be a point or a comma.

    A number such as 1,234 is read as a decimal. `check` then refuses it, unless the rest of the
    file has shown that its separator is the decimal one.
    """

    def __init__(self) -> None:
        self._decimal_separators: set[str] = set()
        self._ambiguous: dict[str, str] = {}  # for each separator, its first ambiguous number

    def parse(self, text: str, location: str) -> float:
        text = THOUSANDS_SEPARATOR.sub("", text)
        if not NUMBER.fullmatch(text):
            raise MopnError(
                f"{location}: x and y must both be numbers, or both empty; found {text!r}"
            )
        if THOUSANDS_OR_DECIMAL.fullmatch(text):
            self._ambiguous.setdefault(text[1], f"{location}: {text}")
        else:
            self._decimal_separators.update(each for each in ".," if each in text)
        return float(text.replace(",", "."))

    def check(self, delimiter: str) -> None:
        if delimiter == "," and not self._decimal_separators:
            self._decimal_separators.add(".")
        for separator, number in self._ambiguous.items():
            if separator not in self._decimal_separators:
                raise MopnError(
                    f"{number} could be a decimal or thousands: write it without separators"
                )


def read(path: Path, text: str) -> Iterator[Annotation]:
    """An annotation for each row. A row with no x and y is an empty frame."""
    numbers = _NumberParser()
    delimiter = ""
    for row in table_rows(path, text, COLUMNS):
        delimiter = row.delimiter
        frame, x, y = row.cells
        shape = None
        if x or y:
            shape = Shape(numbers.parse(x, row.location), numbers.parse(y, row.location))
        yield Annotation(row.location, frame, shape, may_be_index=True)
    numbers.check(delimiter)


class LabelsCsvWriter:
    """Writes a labels CSV, a frame at a time."""

    def __init__(self, path: Path):
        self._file = GrowingFile(path)
        self._file.add(as_csv([COLUMNS]))

    def add(self, frame: int | str, heads: Points) -> None:
        """Write a row for each head, or one with no x and y if the frame is empty."""
        points: Iterable[Sequence[str]] = [(f"{x:.1f}", f"{y:.1f}") for x, y in heads] or [("", "")]
        self._file.add(as_csv((frame, *point) for point in points))  # never some of a frame's heads

    def close(self) -> None:
        self._file.close()
