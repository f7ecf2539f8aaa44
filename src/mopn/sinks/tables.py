"""The counts CSV, written a row at a time."""

from pathlib import Path

from mopn.annotations.formats.labels_csv import LabelsCsvWriter
from mopn.csv_text import as_csv, as_text
from mopn.files import GrowingFile
from mopn.scene.readings import Reading
from mopn.video.frame import Frame


def _number(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


class CountsCsv:
    def __init__(self, path: Path | None, *, has_floor: bool = False):
        """Without a path, it writes to standard output."""
        self._file = GrowingFile(path)
        self._has_floor, self._has_header = has_floor, False

    def _cells(self, reading: Reading) -> dict[str, str]:
        result = reading.result
        cells = {
            "frame": str(result.frame),
            "time": _number(result.time, 3),
            "count": _number(result.count, 3),
        }
        if result.file:
            cells["file"] = as_text(result.file)
        for name, zone in reading.zones.items():
            cells[name] = _number(zone.count, 3 if len(reading.zones) < 10 else 5)
            if self._has_floor:
                cells[f"{name}_per_m2"] = _number(zone.per_m2, 4)
        for name, totals in reading.lines.items():
            cells[f"{name}_in"], cells[f"{name}_out"] = map(str, totals or ("", ""))
        for name, zone in reading.zones.items():
            cells[f"{name}_speed"] = _number(zone.speed, 2)
            cells[f"{name}_direction"] = _number(zone.direction, 0)
        return cells

    def write(self, _frame: Frame, reading: Reading) -> None:
        cells = self._cells(reading)
        if not self._has_header:
            self._file.add(as_csv([map(as_text, cells)]))
            self._has_header = True
        self._file.add(as_csv([cells.values()]))

    def close(self) -> None:
        self._file.close()


class HeadsCsv(LabelsCsvWriter):
    """Writes each frame's head positions."""

    def write(self, frame: Frame, reading: Reading) -> None:
        self.add(frame.index, reading.result.heads)
