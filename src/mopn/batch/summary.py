"""The summary table: one row a video."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mopn.batch.job import Status
from mopn.csv_text import as_text
from mopn.files import write_text

FIGURES = ("frames", "last_time", "mean", "peak", "peak_time")


class Row(NamedTuple):
    video: str
    status: Status
    csv: str
    problem: str
    figures: dict[str, str]


def figures_of(counts: bytes, totals: Iterable[str]) -> dict[str, str]:
    """From a counts CSV. `totals` are its columns of running totals, whose last value is kept."""
    rows = csv.DictReader(io.TextIOWrapper(io.BytesIO(counts), "utf-8", newline=""))
    figures = dict.fromkeys(map(as_text, totals), "")
    frames, people, peak = 0, 0.0, {"count": "-inf"}
    for row in rows:
        frames, people = frames + 1, people + float(row["count"])
        peak = max(peak, row, key=lambda each: float(each["count"]))
        figures = {column: row[column] or last for column, last in figures.items()}
    cells = str(frames), row["time"], f"{people / frames:.3f}", peak["count"], peak["time"]
    return dict(zip(FIGURES, cells, strict=True)) | figures


def write_summary(path: Path, rows: Iterable[Row], totals: Iterable[str]) -> None:
    text = io.StringIO()
    columns = ["video", "status", "csv", *FIGURES, *map(as_text, totals), "problem"]
    # Only a character of the line ending gets a name quoted, and names may hold either one.
    table = csv.DictWriter(text, columns, lineterminator="\r\n")
    table.writeheader()
    for row in rows:
        words = {"video": row.video, "status": row.status, "csv": row.csv, "problem": row.problem}
        table.writerow({column: as_text(cell) for column, cell in words.items()} | row.figures)
    write_text(path, text.getvalue())
