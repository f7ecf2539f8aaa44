"""The counts CSV, written a row at a time."""

import csv
import sys
from pathlib import Path

from mopn.counting.result import Result
from mopn.video.frame import Frame

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that looks like a formula; an apostrophe keeps it text."""
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


class CountsCsv:
    def __init__(self, path: Path | None, *, named_frames: bool):
        """Without a path, it writes to standard output."""
        self._file = path.open("w", encoding="utf-8", newline="") if path else sys.stdout
        columns = ["frame", "time", "count", *(["file"] if named_frames else [])]
        self._rows = csv.DictWriter(self._file, columns, extrasaction="ignore", lineterminator="\n")
        self._rows.writeheader()

    def write(self, _frame: Frame, result: Result) -> None:
        self._rows.writerow(
            {
                "frame": result.frame,
                "time": "" if result.time is None else f"{result.time:.3f}",
                "count": f"{result.count:.3f}",
                "file": as_text((result.file or "").encode(errors="backslashreplace").decode()),
            }
        )
        self._file.flush()

    def close(self) -> None:
        if self._file is not sys.stdout:
            self._file.close()
