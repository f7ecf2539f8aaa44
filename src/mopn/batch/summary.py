"""The summary table of a batch: one row a video, or a camera."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mopn.batch.job import Status
from mopn.csv_text import escape_cell
from mopn.files import write_text
from mopn.scene.measures import all_series
from mopn.sinks.summary import Summary, blind_frames_in_words

if TYPE_CHECKING:
    from mopn.scene.geometry import SceneGeometry

SUMMARY_NAME = "summary.csv"
STATISTICS = ("frames", "last_time", "mean", "peak", "peak_time")
CAMERA_STATISTICS = (*STATISTICS, "start", "peak_clock")


class SummaryRow(NamedTuple):
    """One video's or camera's row. The ledger stores its fields in this order."""

    video: str
    status: Status
    csv: str  # its path from the output folder; empty if there is no current result
    problem: str
    statistics: dict[str, str]  # cells by column, as `summarise_counts` gives them


def total_columns(geometry: "SceneGeometry | None") -> list[str]:
    """The headings of a scene's running totals."""
    zones = [zone.name for zone in geometry.file.zone] if geometry else []
    lines = [line.name for line in geometry.file.line] if geometry else []
    return [series.column for series in all_series(zones, lines) if series.measure.rollup == "sum"]


def camera_statistics(summary: Summary) -> dict[str, str]:
    """Gives `CAMERA_STATISTICS`, and the last known value of each running total."""
    assert summary.last is not None
    clock, peak = summary.last.result.recording_clock, summary.peak
    cells = {"frames": str(summary.frames), "last_time": f"{summary.last.result.time:.3f}"}
    if clock:
        cells["start"] = clock.iso(0)
    if peak:
        cells["mean"], cells["peak"] = f"{summary.mean:.3f}", f"{peak.count:.3f}"
        cells["peak_time"] = f"{peak.time:.3f}"
        cells["peak_clock"] = clock.iso(peak.time or 0) if clock else ""
    for each in (summary.last_tracked or summary.last).measurements():
        if each.rollup == "sum" and each.value is not None:
            cells[escape_cell(each.series.column)] = f"{each.value:.{each.measure.decimals}f}"
    return cells


def summarise_counts(
    counts: bytes, total_columns: Iterable[str], problem_column: str
) -> tuple[dict[str, str], str]:
    """Reduces a counts CSV to `STATISTICS`, and the last known value of each running total.

    Frames with a problem are left out of the mean and the peak. The second value tells of them.
    """
    rows = csv.DictReader(io.TextIOWrapper(io.BytesIO(counts), "utf-8", newline=""))
    totals = dict.fromkeys(map(escape_cell, total_columns), "")
    problems: Counter[str] = Counter()
    seen = 0
    people = 0.0
    peak_row = {"count": "", "time": ""}
    for row in rows:
        totals = {column: row[column] or last for column, last in totals.items()}
        if problem := row[problem_column]:
            problems[problem] += 1
            continue
        if not seen or float(row["count"]) > float(peak_row["count"]):
            peak_row = row
        seen += 1
        people += float(row["count"])
    statistics = {
        "frames": str(seen + problems.total()),
        "last_time": row["time"],
        "mean": f"{people / seen:.3f}" if seen else "",
        "peak": peak_row["count"],
        "peak_time": peak_row["time"],
        **totals,
    }
    return statistics, blind_frames_in_words(problems)


def write_summary(
    path: Path, rows: Iterable[SummaryRow], subject: str, statistics: Iterable[str]
) -> None:
    """`subject` heads the column of names."""
    text = io.StringIO()
    columns = [subject, "status", "csv", *statistics, "problem"]
    # Only a character of the line ending gets a name quoted, and names may hold either one.
    table = csv.DictWriter(text, columns, lineterminator="\r\n")
    table.writeheader()
    for row in rows:
        words = {subject: row.video, "status": row.status, "csv": row.csv, "problem": row.problem}
        table.writerow(
            {column: escape_cell(cell) for column, cell in words.items()} | row.statistics
        )
    write_text(path, text.getvalue())
