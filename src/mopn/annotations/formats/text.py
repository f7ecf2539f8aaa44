"""How large a label file may be. Parsed, it takes many times its size in memory."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from mopn.errors import MopnError
from mopn.files import read_text

MAX_LABELS = 2**20  # the rows of a spreadsheet
MAX_VALUES = 8_000_000
SEPARATORS = ",;\t[{<="  # in a table, JSON or XML, one of these comes with each value


def over_the_limit(path: Path, most: int, what: str) -> MopnError:
    return MopnError(f"cannot read {path}: it is over the limit of {most:,} {what}")


def read_label_text(path: Path) -> str:
    text = read_text(path)
    if sum(map(text.count, SEPARATORS)) > MAX_VALUES:
        raise over_the_limit(path, MAX_VALUES, "values")
    return text


def cells_of(
    path: Path, text: str, columns: tuple[str, ...]
) -> Iterator[tuple[str, str, list[str]]]:
    """For each row under the header: its place, the delimiter, and these columns."""
    if text.count("\n") > MAX_LABELS:
        raise over_the_limit(path, MAX_LABELS, "rows")
    lines = io.StringIO(text)
    for above, line in enumerate(lines):
        for delimiter in ",;\t":
            names = [name.strip().strip("\"'#").lower() for name in line.split(delimiter)]
            if not set(columns) <= set(names):
                continue
            if repeated := [name for name in columns if names.count(name) > 1]:
                raise MopnError(
                    f"{path}, line {above + 1}: there are two columns named {repeated[0]}"
                )
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            positions = [names.index(name) for name in columns]
            for row in reader:
                place = f"{path}, line {above + 1 + reader.line_num}"
                cells = [cell.strip() for cell in row]
                if any(cells[len(names) :]):
                    raise MopnError(f"{place}: the row has more values than the header has names")
                wanted = [cells[at] if at < len(cells) else "" for at in positions]
                if any(wanted) and tuple(cell.lower() for cell in wanted) != columns:
                    yield place, delimiter, wanted
            return
    raise MopnError(f"cannot read {path}: no row names the columns {', '.join(columns)}")
