"""Renders a report's page, from numbers that do not grow with the length of what it covers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import reduce
from typing import Any, NamedTuple

import jinja2
import numpy as np
from plotly.offline import get_plotlyjs

from mopn.scene.measures import COUNT, LINE_IN, LINE_OUT, ZONE_COUNT, Series
from mopn.scene.readings import Event
from mopn.sinks.events import clock
from mopn.sinks.report.timeline import Bucket, Timeline
from mopn.sinks.summary import blind_frames_in_words
from mopn.video.frame import Frame

MAX_CHART_POINTS = 1500
MAX_INTERVALS = 48  # rows in the table of crossings
MAX_CHARTED_ZONES = 60
MAX_LISTED_ALERTS = 1000
MAX_SHADED_ALERTS = 100
CHARTED_MEASURES = (COUNT, ZONE_COUNT, LINE_IN, LINE_OUT)  # other stored ones share a table


@dataclass
class ReportData:
    """The numbers in a report, whether they come from a run or from a camera's history."""

    zones: list[str]
    lines: list[str]
    origin: datetime | None = None  # the date at time 0, for a live camera
    end: float | None = None  # the last time; None where frames have no times
    frames: int = 0
    untracked_frames: int = 0  # that came too late for lines to be counted
    problems: Counter[str] = field(default_factory=Counter)  # frames, which are in no figure
    alerts_started: int = 0
    counts: Timeline = field(default_factory=lambda: Timeline(MAX_CHART_POINTS))
    """People in the whole picture, and then in each zone."""
    crossings: Timeline = field(default_factory=lambda: Timeline(MAX_INTERVALS))
    """A row for each line: in, and out."""
    others: dict[Series, Bucket] = field(default_factory=dict)
    """Each series that has no chart, over the whole time."""
    alerts: list[Event] = field(default_factory=list)
    """Their ends, which say when they began."""

    @property
    def seen_frames(self) -> int:
        return self.frames - self.problems.total()

    def add_other(self, series: Series, bucket: Bucket) -> None:
        earlier = self.others.get(series)
        self.others[series] = earlier.merged(bucket) if earlier else bucket

    def clock(self, time: float | None, frame: int = 0) -> str:
        """Write a time as a date if the origin is known, and else as the time into the footage."""
        if self.origin and time is not None:
            return f"{self.origin + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}"
        return clock(time, frame)


class PeakPicture(NamedTuple):
    """A frame at which the whole picture or a zone was fullest."""

    name: str
    people: float
    frame: Frame
    picture: str  # a data URL


class HeatPicture(NamedTuple):
    """The mean density, and its colour scale."""

    picture: str  # a data URL
    legend: str  # a data URL
    hottest: float  # people a square, at the top of the scale


def _chart(data: ReportData) -> dict[str, Any]:
    """Return what the page's script needs to draw people over time."""
    buckets = data.counts.buckets.values()
    with np.errstate(invalid="ignore"):  # an outage is NaN, which the chart leaves as a gap
        means = np.array([bucket.total / bucket.frames for bucket in buckets]).round(2)
    whole_picture, *zones = means.T.tolist()
    shaded = [event for event in data.alerts[:MAX_SHADED_ALERTS] if event.time is not None]
    return {
        "timed": data.end is not None,
        # As if in UTC, which the page then shows without shifting it.
        "origin": data.origin.replace(tzinfo=UTC).timestamp() if data.origin else None,
        "x": [round(number * data.counts.width, 2) for number in data.counts.buckets],
        "total": whole_picture,
        "low": np.round([bucket.low[0] for bucket in buckets], 2).tolist(),
        "high": np.round([bucket.high[0] for bucket in buckets], 2).tolist(),
        "zones": list(zip(data.zones, zones, strict=True))[:MAX_CHARTED_ZONES],
        "alerts": [(event.since, event.time) for event in shaded],
    }


def render(
    title: str,
    data: ReportData,
    peaks: Sequence[PeakPicture] = (),
    heat: HeatPicture | None = None,
    incomplete: str = "",
) -> str:
    """Return the page's HTML. `incomplete` says why it covers only a part of the source."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mopn.sinks.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    overall = reduce(Bucket.merged, data.counts.buckets.values())
    intervals = data.crossings.buckets
    page = templates.get_template("page.html").render(
        title=title,
        incomplete=incomplete,
        blind=blind_frames_in_words(data.problems),
        people=lambda number: f"{number:.1f}" if data.seen_frames else "\N{EN DASH}",
        data=data,
        clock=data.clock,
        heat=heat,
        peaks=peaks,
        chart=_chart(data),
        means=overall.total / np.maximum(overall.frames, 1),
        highs=overall.high,
        intervals=[
            (number * data.crossings.width, bucket.total.tolist())
            for number, bucket in intervals.items()
        ],
        totals=sum(bucket.total for bucket in intervals.values()),
        plotly=get_plotlyjs(),
    )
    return page.encode(errors="backslashreplace").decode()  # a file's name may not be Unicode
