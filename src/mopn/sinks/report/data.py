"""The numbers in a report, whether they come from a run or from a camera's history."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from mopn.clock import DAY, Stretch
from mopn.scene.measures import ZONE_PER_M2, Measure, Series, all_series
from mopn.scene.schema import Alert
from mopn.sinks.report.alerts import Alerts, Threshold
from mopn.sinks.report.scales import ElapsedTime, LocalTime
from mopn.sinks.report.timeline import Bucket, Timeline, Week

MAX_CHART_POINTS = 800  # a month still has one for each hour
MAX_DAILY_ROWS = 100  # a longer period's table has months


class Row(NamedTuple):
    """An hour, a day or such."""

    when: Stretch
    bucket: Bucket | None  # None if it has no frame
    seen: float  # seconds


class ReportData:
    """Takes frames or a history's slots, in order of time. Its size does not grow with them."""

    def __init__(
        self,
        scale: ElapsedTime,
        start: float,
        zones: Sequence[str],
        lines: Sequence[str],
        alerts: Sequence[Alert] = (),
        slot_seconds: int = 0,
    ):
        """`alerts` are the scene's. `slot_seconds` is 0 where single frames are added."""
        self.scale = scale
        self.period = Stretch(start, start)
        self.zones = zones
        self.lines = lines
        self.slot_seconds = slot_seconds
        self.series = [
            each
            for each in all_series(zones, lines)
            if each.measure.stored or each.measure is ZONE_PER_M2
        ]
        """What the entries of every bucket are."""
        self.timeline = Timeline(scale, start, MAX_CHART_POINTS)
        self.timeline.widen_to(slot_seconds)
        self.week = Week(scale) if isinstance(scale, LocalTime) else None
        self.alerts = Alerts([Threshold(each.zone, each.above, each.unit) for each in alerts])
        self.frames = 0
        self.untracked_frames = 0  # that came too late for lines to be counted
        self.problems: Counter[str] = Counter()  # frames, which are in no figure
        self._entries = {series: entry for entry, series in enumerate(self.series)}

    def entry(self, measure: Measure, name: str) -> int:
        """Where a series is in a bucket."""
        return self._entries[Series(measure, name)]

    def add(self, time: float, bucket: Bucket) -> None:
        self.timeline.add(time, bucket)
        if self.week:
            self.week.add(time, bucket)

    def end_at(self, end: float) -> None:
        self.period = Stretch(self.period.start, end)
        self.timeline.reach(end)
        if isinstance(self.scale, LocalTime):
            self.scale.names_years = self.period.length > MAX_DAILY_ROWS * DAY

    @property
    def row_width(self) -> float:
        return max(self.scale.row_width(self.period.length), self.timeline.width)

    def overall(self) -> Bucket | None:
        """The whole period, unless no frame of it could be counted."""
        buckets = self.timeline.buckets.values()
        return reduce(Bucket.followed_by, buckets) if buckets else None

    def rows(self) -> list[Row]:
        """The period in stretches of `row_width`, those of an outage too."""
        return self._rows_of(list(self.scale.stretches(self.period, self.row_width)))

    def months(self) -> list[Row] | None:
        """The period in months, if it has too many days for a table."""
        scale = self.scale
        if not isinstance(scale, LocalTime) or self.period.length <= MAX_DAILY_ROWS * DAY:
            return None
        wider = Stretch(self.period.start - 31 * DAY, self.period.end + 31 * DAY)
        by_month = groupby(scale.stretches(wider, DAY), lambda day: scale.at(day.start).month)
        days = (list(group) for _, group in by_month)
        months = (Stretch(each[0].start, each[-1].end) for each in days)
        return self._rows_of([month for month in months if month.overlap(self.period)])

    def _rows_of(self, stretches: list[Stretch]) -> list[Row]:
        starts = [each.start for each in stretches]
        group_of = {
            each: stretches[max(0, bisect_right(starts, each.start) - 1)]
            for each in {*self.timeline.buckets, *self.timeline.seen}
        }
        buckets, seen = self.timeline.grouped(group_of)
        return [Row(each, buckets.get(each), seen.get(each, 0)) for each in stretches]
