"""The labels CSV: `frame,x,y`, one row a head."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from mopn.errors import MopnError
from mopn.labels.formats.marks import Mark, Shape

COLUMNS = ("frame", "x", "y")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
# 1,234 and 1.234 are a thousand or so in one country, and one and a bit in another.
THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][.,]\d{3}")
# Beside a decimal mark, or as a space, a thousands mark is not in doubt: 1,300.25 and 1 300.
THOUSANDS_MARK = re.compile(r"(?<=^\d)(,(?=\d{3}\.)|\.(?=\d{3},)|[\s'](?=\d{3}\b))")


def _cells(path: Path, lines: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """For each row under the header: its place, the delimiter, and its frame, x and y."""
    for above, line in enumerate(lines):
        for delimiter in ",;\t":
            names = [name.strip().strip("\"'").lower() for name in line.split(delimiter)]
            if not set(COLUMNS) <= set(names):
                continue
            if repeated := [name for name in COLUMNS if names.count(name) > 1]:
                raise MopnError(
                    f"{path}, line {above + 1}: there are two columns named {repeated[0]}"
                )
            reader = csv.reader(
                lines[above + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True
            )
            for row in reader:
                place = f"{path}, line {above + 1 + reader.line_num}"
                cells = [cell.strip() for cell in row] + [""] * len(names)
                if any(cells[len(names) :]):
                    raise MopnError(f"{place}: the row has more values than the header has names")
                wanted = [cells[names.index(name)] for name in COLUMNS]
                if any(wanted) and tuple(cell.lower() for cell in wanted) != COLUMNS:
                    yield place, delimiter, wanted
            return
    raise MopnError(f"cannot read {path}: no row names the columns frame, x and y")


def read(path: Path, text: str) -> list[Mark]:
    table = list(_cells(path, text.split("\n")))
    numbers = [THOUSANDS_MARK.sub("", text) for _, _, (_, *point) in table for text in point]
    # A mark is a decimal one if any number has it where no thousands mark could stand.
    plain = [text for text in numbers if not THOUSANDS_OR_DECIMAL.fullmatch(text)]
    decimal_marks = {mark for mark in ".," if any(mark in text for text in plain)}

    def number(text: str, place: str, delimiter: str) -> float:
        text = THOUSANDS_MARK.sub("", text)
        if not NUMBER.fullmatch(text):
            raise MopnError(f"{place}: x and y must both be numbers, or both empty; found {text!r}")
        if THOUSANDS_OR_DECIMAL.fullmatch(text) and text[1] not in (
            decimal_marks or {"."} if delimiter == "," else decimal_marks
        ):
            raise MopnError(
                f"{place}: {text} could be a decimal or thousands: write it without separators"
            )
        return float(text.replace(",", "."))

    return [
        Mark(
            place,
            frame,
            Shape(number(x, place, delimiter), number(y, place, delimiter)) if x or y else None,
            may_be_index=True,
        )
        for place, delimiter, (frame, x, y) in table
    ]
