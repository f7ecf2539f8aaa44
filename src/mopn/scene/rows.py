"""A reading as one row of a table, for the CSV and for `Reading.row`."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from mopn.csv_text import distinct
from mopn.scene.measures import COUNT, RESERVED, ZONE_COUNT

if TYPE_CHECKING:
    from mopn.scene.readings import Reading

TIME_DECIMALS = 3
MANY_ZONES = 10
MANY_ZONES_DECIMALS = 5  # so that their rounded counts still add up to the whole picture's


class Cell(NamedTuple):
    """One value of a row, under a heading that may repeat."""

    heading: str
    value: float | str | datetime | None  # None is an empty cell
    decimals: int = 0  # to which a number, or a time's seconds, is written

    @property
    def rounded(self) -> float | str | None:
        if isinstance(self.value, datetime):
            return self.value.isoformat(timespec="milliseconds" if self.decimals else "seconds")
        if self.value is None or isinstance(self.value, str):
            return self.value
        return round(self.value, self.decimals) if self.decimals else round(self.value)


def as_dict(cells: Sequence[Cell]) -> dict[str, float | str | None]:
    headings = distinct(cell.heading for cell in cells)
    return {heading: cell.rounded for heading, cell in zip(headings, cells, strict=True)}


def cells_of(reading: "Reading") -> list[Cell]:
    """Return a frame's row, in the order of the columns."""
    result = reading.result
    cells = [Cell("frame", result.frame), Cell("time", result.time, TIME_DECIMALS)]
    # After the reserved columns and before any newer measure, so that each keeps its place.
    later_cells = [Cell("problem", result.problem)]
    if clock := result.clock:
        later_cells.append(Cell("clock", clock, TIME_DECIMALS))
    for measurement in reading.measurements():
        measure = measurement.measure
        is_one_of_many = measure is ZONE_COUNT and len(reading.zones) >= MANY_ZONES
        decimals = MANY_ZONES_DECIMALS if is_one_of_many else measure.decimals
        cell = Cell(measurement.series.column, measurement.value, decimals)
        (cells if measure in RESERVED else later_cells).append(cell)
        if measure is COUNT and result.file:
            cells.append(Cell("file", result.file))
    return cells + later_cells
