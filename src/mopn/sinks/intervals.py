"""A row for each interval of the local clock, rolled up as each measure declares."""

import math
from contextlib import closing
from dataclasses import dataclass

from mopn.clock import Interval, Stretch, local_time
from mopn.scene.measures import COUNT, ZONE_COUNT, Series
from mopn.scene.readings import Reading
from mopn.scene.rows import TIME_DECIMALS, Cell
from mopn.sinks.pace import Pace
from mopn.sinks.tables import Table
from mopn.video.frame import Frame

WITH_PEAKS = (COUNT, ZONE_COUNT)
MAX_EMPTY_ROWS = 100_000  # a gap of more intervals, as after a recorder's clock was reset, has none


@dataclass(slots=True)
class _Rollup:
    """One series over one interval."""

    samples: int = 0
    total: float = 0
    peak: float = -math.inf

    def add(self, sample: float) -> None:
        self.samples += 1
        self.total += sample
        self.peak = max(self.peak, sample)


class IntervalRows:
    """Writes each interval once it is over. One with no footage has empty cells.

    A frame with a problem is in no mean or peak, and its time does not count as seen.
    """

    def __init__(self, table: Table, interval: Interval, first: Reading):
        self._table = table
        self._interval = interval
        self._clock = first.result.recording_clock
        self._series = [each.series for each in first.measurements() if each.measure.stored]
        self._pace = Pace[Reading]()
        self._seen_until = -math.inf
        self._begin(self._around(self._moment_of(first)))

    def write(self, _frame: Frame, reading: Reading) -> None:
        if settled := self._pace.add(self._moment_of(reading), reading):
            self._add(*settled)

    def close(self) -> None:
        with closing(self._table):
            for settled in self._pace.finish():
                self._add(*settled)
            self._write_row()

    def _add(self, stretch: Stretch, reading: Reading) -> None:
        if stretch.start >= self._span.end:
            self._move_to(stretch.start)
            self._seconds = max(0, self._seen_until - self._span.start)
        is_seen = not reading.result.problem
        if is_seen:
            self._is_seen, self._seen_until = True, stretch.end
            self._seconds += min(stretch.end, self._span.end) - stretch.start
        for each in reading.measurements():
            # Sums take every frame, so that they add up to the running totals.
            if each.sample is not None and (is_seen or each.rollup == "sum"):
                self._rollups[each.series].add(each.sample)

    def _moment_of(self, reading: Reading) -> float:
        """To the millisecond, as a frame's own row has it."""
        start = self._clock.start if self._clock else 0
        return round(start + (reading.result.time or 0), TIME_DECIMALS)

    def _around(self, moment: float) -> Stretch:
        if self._clock:
            return self._interval.around(moment, self._clock.zone)
        start = int(moment // self._interval.seconds) * self._interval.seconds
        return Stretch(start, start + self._interval.seconds)

    def _begin(self, span: Stretch) -> None:
        self._span = span
        self._seconds = 0.0
        self._is_seen = False
        self._rollups = {series: _Rollup() for series in self._series}

    def _move_to(self, moment: float) -> None:
        """Writes the intervals that end by `moment`."""
        while moment >= self._span.end:
            self._write_row()
            is_far = moment - self._span.end > MAX_EMPTY_ROWS * self._interval.seconds
            self._begin(self._around(moment if is_far else self._span.end))

    def _write_row(self) -> None:
        clock = self._clock
        start, end = (local_time(each, clock.zone) if clock else each for each in self._span)
        seconds = self._seconds if self._is_seen else 0
        counts = [series for series in self._series if series.measure in WITH_PEAKS]
        others = [series for series in self._series if series.measure not in WITH_PEAKS]
        cells = [Cell("start", start), Cell("end", end), Cell("seconds", seconds, TIME_DECIMALS)]
        cells += [*map(self._cell, counts), *map(self._peak, counts), *map(self._cell, others)]
        self._table.add(cells)

    def _cell(self, series: Series) -> Cell:
        rollup = self._rollups[series]
        divisor = rollup.samples if series.measure.rollup == "mean" else 1
        value = rollup.total / divisor if rollup.samples else None
        return Cell(series.column, value, series.measure.decimals)

    def _peak(self, series: Series) -> Cell:
        rollup = self._rollups[series]
        peak = rollup.peak if rollup.samples else None
        return Cell(f"{series.column}_peak", peak, series.measure.decimals)
