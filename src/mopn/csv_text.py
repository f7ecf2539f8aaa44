"""Formatting CSV text that a spreadsheet cannot mistake for formulas."""

import csv
import io
from collections.abc import Iterable

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def escape_cell(cell: str) -> str:
    """Escape a cell: an apostrophe keeps a spreadsheet from running it as a formula."""
    cell = cell.encode(errors="backslashreplace").decode()  # file names may not be UTF-8
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """The rows as lines of CSV. Cells that hold names need `escape_cell` first."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
