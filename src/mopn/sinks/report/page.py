"""Renders a report's page."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import jinja2
import numpy as np

from mopn.clock import DAY, HOUR, MINUTE
from mopn.scene.measures import (
    COUNT,
    LINE_IN,
    LINE_OUT,
    WHOLE_PICTURE,
    ZONE_COUNT,
    ZONE_PER_M2,
    Series,
)
from mopn.sinks.report.charts import Chart, crossings_chart, level_chart
from mopn.sinks.report.data import ReportData, Row
from mopn.sinks.report.pictures import Pictures
from mopn.sinks.report.scales import DASH, FrameNumbers
from mopn.sinks.summary import blind_frames_in_words

CHARTED_MEASURES = (COUNT, ZONE_COUNT, ZONE_PER_M2, LINE_IN, LINE_OUT)  # others share a table
WHOLE_NUMBERS_FROM = 20  # people at the peak; in a smaller crowd, peaks have a decimal
WHOLE_SHARE = 0.995  # of a row: with this much counted, it is not marked as partial
PEOPLE = Series(COUNT, WHOLE_PICTURE)

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mopn.sinks.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _number(value: float, decimals: int = 0) -> str:
    return DASH if math.isnan(value) else f"{value:,.{decimals}f}"


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


TEMPLATES.filters |= {"number": _number, "percent": _percent}
TEMPLATES.globals |= {
    "people": PEOPLE,
    "people_in": partial(Series, ZONE_COUNT),
    "density_in": partial(Series, ZONE_PER_M2),
    "entered": partial(Series, LINE_IN),
    "left": partial(Series, LINE_OUT),
}


class Figures(NamedTuple):
    """One series over a row, or over the whole period. NaN is what was not measured."""

    mean: float = math.nan
    peak: float = math.nan
    peak_time: float = math.nan
    total: float = math.nan


class Grid(NamedTuple):
    """A value for each weekday and hour that was counted."""

    cells: dict[tuple[int, int], float]
    highest: float


class _Page:
    """What the template asks about the numbers."""

    def __init__(self, data: ReportData):
        self._data = data
        self.overall = data.overall()
        self.rows = data.rows()
        self.episodes = data.alerts.listed()
        self.row_name = data.scale.width_name(data.row_width)
        months = data.months()
        self.table_name = "month" if months else self.row_name
        self._table = months or self.rows
        self.seen = sum(data.timeline.seen.values())
        self.has_times = not isinstance(data.scale, FrameNumbers)
        self.has_week = data.week is not None and data.row_width == DAY
        self.peak_decimals = 0 if self.figures(PEOPLE).peak >= WHOLE_NUMBERS_FROM else 1

    def figures(self, series: Series, row: Row | None = None) -> Figures:
        bucket = row.bucket if row else self.overall
        entry = self._data.entry(*series)
        if not (bucket and bucket.frames[entry]):
            return Figures()
        total = bucket.total[entry]
        mean = total / bucket.frames[entry]
        return Figures(mean, bucket.high[entry], bucket.peak_time[entry], total)

    def is_measured(self, series: Series) -> bool:
        return not math.isnan(self.figures(series).mean)

    def has_density(self) -> bool:
        return any(self.is_measured(Series(ZONE_PER_M2, zone)) for zone in self._data.zones)

    def counted_lines(self) -> list[str]:
        return [line for line in self._data.lines if self.is_measured(Series(LINE_IN, line))]

    def seen_share(self, row: Row | None = None) -> float:
        """How much of a row, or of the whole period, was counted."""
        return row.seen / row.when.length if row else self.seen / self._data.period.length

    def is_partial(self, row: Row) -> bool:
        return 0 < self.seen_share(row) < WHOLE_SHARE

    def has_partial_rows(self) -> bool:
        return any(map(self.is_partial, self._table))

    def peak_moment(self, series: Series) -> str:
        if not self.is_measured(series):
            return DASH
        precision = max(self._data.slot_seconds, MINUTE if self._data.period.length > HOUR else 1)
        return self._data.scale.moment(self.figures(series).peak_time, precision)

    def busiest(self, line: str) -> Row | None:
        """The row in which most people went in, if any did."""
        entered = [self.figures(Series(LINE_IN, line), row).total for row in self.rows]
        return self.rows[np.nanargmax(entered)] if np.nansum(entered) else None

    def table(self) -> list[tuple[str, list[tuple[str, Row]]]]:
        """The headings of the table, each with the rows under it and their names."""
        named = [(*self._data.scale.row_name(row.when), row) for row in self._table]
        groups = groupby(named, key=lambda each: each[0])
        return [(heading, [each[1:] for each in group]) for heading, group in groups]

    def others(self) -> list[Series]:
        uncharted = (each for each in self._data.series if each.measure not in CHARTED_MEASURES)
        return list(filter(self.is_measured, uncharted))

    def level_chart(self, series: Series) -> Chart:
        return level_chart(self._data, series, self.episodes, tips=series == PEOPLE)

    def zone_charts(self) -> dict[Series, Chart]:
        """Each zone's people, and their density if it has a floor."""
        levels = (each for each in self._data.series if each.measure in (ZONE_COUNT, ZONE_PER_M2))
        return {series: self.level_chart(series) for series in levels if self.is_measured(series)}

    def crossings_charts(self) -> list[Chart]:
        return [crossings_chart(self._data, line, self._table) for line in self.counted_lines()]

    def grid(self, series: Series) -> Grid:
        """A series in an average week: its mean, or what it adds up to in an hour."""
        week, entry = self._data.week, self._data.entry(*series)
        assert week
        is_sum = series.measure.rollup == "sum"
        values = {
            key: bucket.total[entry] / (week.hours[key] if is_sum else bucket.frames)[entry]
            for key, bucket in week.buckets.items()
            if bucket.frames[entry]
        }
        return Grid(values, max(values.values(), default=0))


def render(
    title: str,
    data: ReportData,
    pictures: Pictures,
    warnings: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> str:
    """Returns the page's HTML. `warnings` are sentences for its top, and `notes` for its foot."""
    if blind := blind_frames_in_words(data.problems):
        warnings = [*warnings, f"{blind} They are in no average or peak."]
    html = TEMPLATES.get_template("page.html").render(
        title=title, data=data, page=_Page(data), pictures=pictures, warnings=warnings, notes=notes
    )
    return html.encode(errors="backslashreplace").decode()  # a file's name may not be Unicode
