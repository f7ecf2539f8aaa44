"""The labels CSV: `frame,x,y`, one row a head."""

import re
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


def read(path: Path, text: str) -> list[Mark]:
    table = list(cells_of(path, text, COLUMNS))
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
