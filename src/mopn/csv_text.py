"""Formatting CSV text that a spreadsheet cannot mistake for formulas."""

import csv
import io
from collections.abc import Iterable
from itertools import count

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def escape_cell(cell: str) -> str:
    """Escape a cell: an apostrophe keeps a spreadsheet from running it as a formula."""
    cell = cell.encode(errors="backslashreplace").decode()  # file names may not be UTF-8
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def distinct(headings: Iterable[str]) -> list[str]:
    """Name a table's columns. Of those with one heading the first keeps it, and the next gets `_2`.

    New columns go last, so none takes its name from a user's zone, or from a released column.
    """
    names = list(headings)
    wanted = set(names)
    given: set[str] = set()
    for place, heading in enumerate(names):
        if heading in given:
            numbered = (f"{heading}_{number}" for number in count(2))
            names[place] = next(name for name in numbered if name not in wanted)
            wanted.add(names[place])
        given.add(heading)
    return names


def header_row(headings: Iterable[str]) -> list[str]:
    """The cells of a CSV's first row: escaped, and distinct."""
    return distinct(map(escape_cell, headings))


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """The rows as lines of CSV. Cells that hold names need `escape_cell` first."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
