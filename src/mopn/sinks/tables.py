"""Tables, written a row at a time in the format that their name's ending says."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

from mopn.annotations.formats.labels_csv import LabelsCsvWriter
from mopn.csv_text import as_csv, escape_cell, header_row
from mopn.errors import UsageError
from mopn.files import GrowingFile
from mopn.scene.readings import Reading
from mopn.scene.rows import Cell, as_dict, cells_of
from mopn.video.frame import Frame

# Their programs could not open the CSV that any other name gets.
OTHER_FORMATS = (
    ".7z .arrow .bz2 .db .feather .gz .h5 .htm .html .jpeg .jpg .json .mp4 .numbers .ods .parquet "
    ".pdf .pkl .png .sqlite .tsv .xls .xlsb .xlsm .xml .xz .yaml .zip .zst"
)


class Table(Protocol):
    """Takes rows that all have the headings of the first."""

    def add(self, cells: Sequence[Cell]) -> None: ...

    def close(self) -> None: ...


def _text(cell: Cell) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, str | datetime):
        return escape_cell(str(cell.rounded))
    return f"{cell.value:.{cell.decimals}f}"


class CsvTable:
    """Without a path, it writes to standard output."""

    def __init__(self, path: Path | None):
        self._file = GrowingFile(path)
        self._has_header = False

    def add(self, cells: Sequence[Cell]) -> None:
        if not self._has_header:
            self._file.add(as_csv([header_row(cell.heading for cell in cells)]))
            self._has_header = True
        self._file.add(as_csv([map(_text, cells)]))

    def close(self) -> None:
        self._file.close()


class JsonLinesTable:
    """An object for each row, with null for an empty cell."""

    def __init__(self, path: Path):
        self._file = GrowingFile(path)

    def add(self, cells: Sequence[Cell]) -> None:
        self._file.add(json.dumps(as_dict(cells)) + "\n")

    def close(self) -> None:
        self._file.close()


def check_table_name(path: Path) -> None:
    if path.suffix.lower() in OTHER_FORMATS.split():
        raise UsageError(f"cannot write {path}: a table's name must end in .csv, .xlsx or .jsonl")


def open_table(path: Path | None) -> Table:
    if path and path.suffix.lower() == ".xlsx":
        from mopn.sinks.workbook import WorkbookTable  # it would slow every other start

        return WorkbookTable(path)
    if path and path.suffix.lower() in (".jsonl", ".ndjson"):
        return JsonLinesTable(path)
    return CsvTable(path)


class FrameRows:
    """Writes a row for each frame."""

    def __init__(self, table: Table):
        self._table = table

    def write(self, _frame: Frame, reading: Reading) -> None:
        self._table.add(cells_of(reading))

    def close(self) -> None:
        self._table.close()


class HeadsCsv(LabelsCsvWriter):
    """Writes each frame's head positions."""

    def write(self, frame: Frame, reading: Reading) -> None:
        self.add(frame.index, reading.result.heads)
