"""The CSV files of counts and of heads, written a frame at a time."""

from pathlib import Path

from mopn.annotations.formats.labels_csv import LabelsCsvWriter
from mopn.csv_text import as_csv, escape_cell, header_row
from mopn.files import GrowingFile
from mopn.scene.readings import Reading
from mopn.scene.rows import Cell, cells_of
from mopn.video.frame import Frame


def _text(cell: Cell) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, str):
        return escape_cell(cell.value)
    return f"{cell.value:.{cell.decimals}f}"


class CountsCsv:
    """Writes a row for each frame, and a column for each measurement of the first."""

    def __init__(self, path: Path | None):
        """Without a path, it writes to standard output."""
        self._file = GrowingFile(path)
        self._has_header = False

    def write(self, _frame: Frame, reading: Reading) -> None:
        cells = cells_of(reading)
        if not self._has_header:
            self._file.add(as_csv([header_row(cell.heading for cell in cells)]))
            self._has_header = True
        self._file.add(as_csv([map(_text, cells)]))

    def close(self) -> None:
        self._file.close()


class HeadsCsv(LabelsCsvWriter):
    """Writes each frame's head positions."""

    def write(self, frame: Frame, reading: Reading) -> None:
        self.add(frame.index, reading.result.heads)
