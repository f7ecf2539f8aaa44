"""The CSV files of counts and of heads, written a frame at a time."""

from pathlib import Path

from mopn.annotations.formats.labels_csv import LabelsCsvWriter
from mopn.csv_text import as_csv, escape_cell, header_row
from mopn.files import GrowingFile
from mopn.scene.measures import COUNT, RESERVED, ZONE_COUNT
from mopn.scene.readings import Reading
from mopn.video.frame import Frame

TIME_DECIMALS = 3
MANY_ZONES = 10
MANY_ZONES_DECIMALS = 5  # so that their rounded counts still add up to the whole picture's


def _number(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def _cells(reading: Reading) -> list[tuple[str, str]]:
    """Return a frame's row: each column's heading, which may repeat, and its cell."""
    result = reading.result
    cells = [("frame", str(result.frame)), ("time", _number(result.time, TIME_DECIMALS))]
    # After the reserved columns and before any newer measure, so that each keeps its place.
    later_cells: list[tuple[str, str]] = [("problem", result.problem or "")]
    for measurement in reading.measurements():
        measure = measurement.measure
        is_one_of_many = measure is ZONE_COUNT and len(reading.zones) >= MANY_ZONES
        decimals = MANY_ZONES_DECIMALS if is_one_of_many else measure.decimals
        cell = (measurement.series.column, _number(measurement.value, decimals))
        (cells if measure in RESERVED else later_cells).append(cell)
        if measure is COUNT and result.file:
            cells.append(("file", escape_cell(result.file)))
    return cells + later_cells


class CountsCsv:
    """Writes a row for each frame, and a column for each measurement of the first."""

    def __init__(self, path: Path | None):
        """Without a path, it writes to standard output."""
        self._file = GrowingFile(path)
        self._has_header = False

    def write(self, _frame: Frame, reading: Reading) -> None:
        headings, cells = zip(*_cells(reading), strict=True)
        if not self._has_header:
            self._file.add(as_csv([header_row(headings)]))
            self._has_header = True
        self._file.add(as_csv([cells]))

    def close(self) -> None:
        self._file.close()


class HeadsCsv(LabelsCsvWriter):
    """Writes each frame's head positions."""

    def write(self, frame: Frame, reading: Reading) -> None:
        self.add(frame.index, reading.result.heads)
