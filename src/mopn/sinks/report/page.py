"""The numbers that a report shows. They do not grow with the length of what it covers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import jinja2
import numpy as np
from plotly.offline import get_plotlyjs

from mopn.scene.readings import Event
from mopn.sinks.events import clock
from mopn.sinks.report.timeline import Timeline

CHART_POINTS, INTERVALS = 1500, 48
MOST_ALERTS = 1000


@dataclass
class Figures:
    zones: list[str]
    lines: list[str]
    origin: datetime | None = None  # the date at time 0, for a live camera
    end: float | None = None  # the last time; None where frames have no times
    frames: int = 0
    unfollowed: int = 0
    alerts_started: int = 0
    counts: Timeline = field(default_factory=lambda: Timeline(CHART_POINTS))
    flows: Timeline = field(default_factory=lambda: Timeline(INTERVALS))
    alerts: list[Event] = field(default_factory=list)  # their ends, which say when they began

    def clock(self, time: float | None, frame: int = 0) -> str:
        if self.origin and time is not None:
            return f"{self.origin + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}"
        return clock(time, frame)


CHARTED_ZONES, SHADED_ALERTS = 60, 100


def _counts(figures: Figures) -> dict[str, Any]:
    spans, origin = list(figures.counts.spans.values()), figures.origin
    totals, lows, highs = np.array([(span.total, span.low, span.high) for span in spans]).transpose(
        1, 0, 2
    )
    frames = np.array([np.broadcast_to(span.frames, span.total.shape) for span in spans])
    with np.errstate(invalid="ignore"):  # an outage is NaN, which the chart leaves as a gap
        means = (totals / frames).T.round(2)
    chart = {
        "timed": figures.end is not None,
        "origin": origin and origin.replace(tzinfo=UTC).timestamp(),
        "x": [round(number * figures.counts.width, 2) for number in figures.counts.spans],
        "total": means[0].tolist(),
        "low": lows[:, 0].round(2).tolist(),
        "high": highs[:, 0].round(2).tolist(),
        "zones": list(zip(figures.zones[:CHARTED_ZONES], means[1:].tolist(), strict=False)),
        "alerts": [
            (each.since, each.time)
            for each in figures.alerts[:SHADED_ALERTS]
            if each.time is not None
        ],
    }
    return {
        "chart": chart,
        "means": totals.sum(axis=0) / frames.sum(axis=0),
        "highs": np.nanmax(highs, axis=0),
    }


def render(
    title: str, figures: Figures, peaks: Sequence[Any] = (), heat: Any = None, incomplete: str = ""
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mopn.sinks.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    flows = figures.flows.spans
    page = templates.get_template("page.html").render(
        title=title,
        incomplete=incomplete,
        figures=figures,
        clock=figures.clock,
        heat=heat,
        peaks=peaks,
        flows=[
            (number * figures.flows.width, span.total.tolist()) for number, span in flows.items()
        ],
        totals=sum(span.total for span in flows.values()),
        plotly=get_plotlyjs(),
        **_counts(figures),
    )
    return page.encode(errors="backslashreplace").decode()
