"""Reading a label file's text, and the rows of a table in it, within limits.

The limits are checked before parsing, which takes many times a file's size in memory.
"""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mopn.errors import MopnError
from mopn.files import read_text

MAX_LABELS = 2**20  # the rows of a spreadsheet
MAX_LINES = 3 * MAX_LABELS  # of a table, with its blank ones
MAX_VALUES = 8_000_000
SEPARATORS = ",;\t[{<="  # in a table, JSON or XML, one of these comes with each value
DELIMITERS = ",;\t"


class Row(NamedTuple):
    """One row of a table."""

    location: str  # the file and line, for messages
    delimiter: str
    cells: list[str]  # those of the columns that were asked for, in that order


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    names: list[str]


def over_the_limit(path: Path, limit: int, what: str) -> MopnError:
    return MopnError(f"cannot read {path}: it is over the limit of {limit:,} {what}")


def read_label_text(path: Path) -> str:
    """The text of a label file, unless it holds too many values to parse."""
    text = read_text(path)
    if sum(map(text.count, SEPARATORS)) > MAX_VALUES:
        raise over_the_limit(path, MAX_VALUES, "values")
    return text


def _find_header(path: Path, lines: Iterator[str], columns: tuple[str, ...]) -> _Header:
    """Read `lines` up to the first that names all of `columns`, with any of the delimiters."""
    for line_number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            names = [name.strip().strip("\"'#").lower() for name in line.split(delimiter)]
            if not set(columns) <= set(names):
                continue
            if repeated := [name for name in columns if names.count(name) > 1]:
                raise MopnError(
                    f"{path}, line {line_number}: there are two columns named {repeated[0]}"
                )
            return _Header(line_number, delimiter, names)
    raise MopnError(f"cannot read {path}: no row names the columns {', '.join(columns)}")


def table_rows(path: Path, text: str, columns: tuple[str, ...]) -> Iterator[Row]:
    """The rows under the header that names `columns`, without blank rows or repeated headers."""
    lines = text.count("\n")
    if lines > MAX_LINES:
        raise over_the_limit(path, MAX_LINES, "lines")
    if lines > MAX_LABELS and sum(1 for _ in _rows(path, text, columns)) > MAX_LABELS:
        raise over_the_limit(path, MAX_LABELS, "labels")
    return _rows(path, text, columns)


def _rows(path: Path, text: str, columns: tuple[str, ...]) -> Iterator[Row]:
    lines = io.StringIO(text)
    header = _find_header(path, lines, columns)
    positions = [header.names.index(name) for name in columns]
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    for row in reader:
        location = f"{path}, line {header.line_number + reader.line_num}"
        cells = [cell.strip() for cell in row]
        if any(cells[len(header.names) :]):
            raise MopnError(f"{location}: the row has more values than the header has names")
        wanted = [cells[position] if position < len(cells) else "" for position in positions]
        if any(wanted) and tuple(cell.lower() for cell in wanted) != columns:
            yield Row(location, header.delimiter, wanted)
