"""A table as people and spreadsheets save it."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from mopn.errors import MopnError
from mopn.labels.formats.limits import MAX_LABELS, over_the_limit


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
