"""Lays out a report's charts. Places are percentages of a chart, from its top left corner.

A chart is stretched SVG under labels in HTML, so it fits a phone or paper without a script.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from mopn.clock import Stretch
from mopn.scene.measures import LINE_IN, LINE_OUT, ZONE_PER_M2, Series
from mopn.sinks.report.alerts import Episode
from mopn.sinks.report.data import ReportData, Row
from mopn.sinks.report.scales import TOLERANCE
from mopn.sinks.report.timeline import Bucket, Timeline

MAX_GRID_STEPS = 5
HEADROOM = 1.03  # times the highest value
NARROWEST_MARK = 0.2  # of an alert, so that one of seconds still shows in a month
BAR_SHARE = 0.38  # of a row's width, for each of its two bars


class Mark(NamedTuple):
    """A tick or a threshold."""

    place: float
    text: str


class Box(NamedTuple):
    """A part of a chart's width, and what a pointer on it is told."""

    left: float
    width: float
    text: str = ""


@dataclass
class Chart:
    """What the page's `chart` macro draws."""

    x_ticks: list[Mark]
    y_ticks: list[Mark]
    gaps: list[Box]
    paths: dict[str, str]  # SVG's path data, by the style's class
    tips: list[Box] = field(default_factory=list)
    thresholds: list[Mark] = field(default_factory=list)
    alerts: list[Box] = field(default_factory=list)
    peak: tuple[float, float] | None = None


class _Axes:
    """Places times and values, from 0 up to a round figure."""

    def __init__(self, period: Stretch, highest: float, least_step: float):
        wanted = max(highest * HEADROOM / MAX_GRID_STEPS, least_step)
        power = 10 ** math.floor(math.log10(wanted))
        self._step = next(each * power for each in (1, 2, 5, 10) if each * power >= wanted)
        self._steps = max(1, math.ceil(highest * HEADROOM / self._step))
        self.period = period

    def x(self, time: float) -> float:
        return round(100 * min(max((time - self.period.start) / self.period.length, 0), 1), 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * float(value) / (self._step * self._steps), 1)

    def box(self, stretch: Stretch, text: str = "") -> Box:
        left = self.x(stretch.start)
        return Box(left, round(self.x(stretch.end) - left, 2), text)

    def y_ticks(self) -> list[Mark]:
        values = [number * self._step for number in range(self._steps + 1)]
        unit, suffix = (1000, "k") if values[-1] >= 10_000 else (1, "")  # to fit the margin
        return [Mark(self.y(each), f"{each / unit:,g}{suffix if each else ''}") for each in values]


def _joined(stretches: Iterable[Stretch], slack: float = TOLERANCE) -> list[Stretch]:
    """Joins stretches that are no more than `slack` apart."""
    joined: list[Stretch] = []
    for stretch in sorted(stretches):
        if joined and stretch.start <= joined[-1].end + slack:
            joined[-1] = Stretch(joined[-1].start, max(joined[-1].end, stretch.end))
        else:
            joined.append(stretch)
    return joined


def _between(stretches: list[Stretch], period: Stretch) -> Iterator[Stretch]:
    """Yields the parts of a period that are in none of some joined stretches."""
    ends = [period.start, *(each.end for each in stretches)]
    starts = [*(each.start for each in stretches), period.end]
    return (gap for gap in map(Stretch, ends, starts) if gap.length > TOLERANCE)


def _through(points: Iterable[tuple[float, float]]) -> str:
    return "M" + " ".join(f"{x:g},{y:g}" for x, y in points)


def _counted_runs(timeline: Timeline, entry: int) -> list[Stretch]:
    """When a series was measured. A slow camera's frames need not be in every bucket."""
    measured = (when for when, bucket in timeline.buckets.items() if bucket.frames[entry])
    return _joined([*measured, *(when for when in timeline.seen if when not in timeline.buckets)])


def _level_paths(
    known: dict[Stretch, Bucket], entry: int, runs: list[Stretch], axes: _Axes
) -> dict[str, str]:
    """Draws the range and the mean, with a break at each outage."""
    paths = {"range": "", "mean": ""}
    starts = [run.start for run in runs]
    for number, group in groupby(known, lambda when: bisect_right(starts, when.start) - 1):
        inside, run = list(group), runs[number]
        # Level at both ends, so that a lone bucket has its width.
        times = (run.start, *(when.start + when.length / 2 for when in inside), run.end)
        buckets = [known[when] for when in (inside[0], *inside, inside[-1])]
        highs, lows, means = [], [], []
        for x, bucket in zip(map(axes.x, times), buckets, strict=True):
            highs.append((x, axes.y(bucket.high[entry])))
            lows.append((x, axes.y(bucket.low[entry])))
            means.append((x, axes.y(bucket.total[entry] / bucket.frames[entry])))
        paths["range"] += _through([*highs, *reversed(lows)]) + "Z"
        paths["mean"] += _through(means)
    return paths


def level_chart(
    data: ReportData, series: Series, episodes: Sequence[Episode], *, tips: bool = False
) -> Chart:
    """People or their density over time: the mean and range, with its thresholds and alerts."""
    entry, timeline = data.entry(*series), data.timeline
    is_density = series.measure is ZONE_PER_M2
    watched = (series.name or None, "per_m2" if is_density else "people")
    thresholds = [each for each in data.alerts.totals if (each.zone, each.unit) == watched]
    known = {when: each for when, each in timeline.buckets.items() if each.frames[entry]}
    highest = max((each.high[entry] for each in known.values()), default=0)
    axes = _Axes(
        data.period, max([highest, *(each.above for each in thresholds)]), 0.1 if is_density else 1
    )
    runs = _counted_runs(timeline, entry)
    alerts = _joined(
        (each.when for each in episodes if each.threshold in thresholds),
        slack=data.period.length * NARROWEST_MARK / 100,
    )
    peak = next((each for each in known.values() if each.high[entry] == highest), None)
    return Chart(
        x_ticks=[Mark(axes.x(time), text) for time, text in data.scale.ticks(data.period)],
        y_ticks=axes.y_ticks(),
        gaps=[axes.box(gap) for gap in _between(runs, data.period)],
        paths=_level_paths(known, entry, runs, axes),
        tips=[
            axes.box(
                when,
                f"{data.scale.stretch_name(when)}: "
                f"average {each.mean[entry]:,.1f}, peak {each.high[entry]:,.1f}",
            )
            for when, each in known.items()
            if tips
        ],
        thresholds=[Mark(axes.y(each.above), f"{each.above:,g}") for each in thresholds],
        alerts=[
            box._replace(width=max(box.width, NARROWEST_MARK)) for box in map(axes.box, alerts)
        ],
        peak=(axes.x(peak.peak_time[entry]), axes.y(highest)) if peak else None,
    )


def crossings_chart(data: ReportData, line: str, rows: Sequence[Row]) -> Chart:
    """A line's crossings in each row: a bar for in, and one for out."""
    entries = [data.entry(LINE_IN, line), data.entry(LINE_OUT, line)]
    totals = {
        row.when: row.bucket.total[entries]
        for row in rows
        if row.bucket and row.bucket.frames[entries[0]]
    }
    period = Stretch(rows[0].when.start, rows[-1].when.end)
    axes = _Axes(period, max((each.max() for each in totals.values()), default=0), 1)
    paths = {"in": "", "out": ""}
    for when, both in totals.items():
        box = axes.box(when)
        middle, width = box.left + box.width / 2, box.width * BAR_SHARE
        for way, total, side in zip(paths, both, (-width, width), strict=True):
            paths[way] += f"M{middle:.2f},100V{axes.y(total):g}h{side:.3f}V100Z"
    name, runs = data.scale.stretch_name, _counted_runs(data.timeline, entries[0])
    return Chart(
        x_ticks=[Mark(axes.x(time), text) for time, text in data.scale.ticks(period)],
        y_ticks=axes.y_ticks(),
        gaps=[axes.box(gap) for gap in _between(runs, data.period)],
        paths=paths,
        tips=[
            axes.box(when, f"{name(when)}: {entered:,.0f} in, {left:,.0f} out")
            for when, (entered, left) in totals.items()
        ],
    )
