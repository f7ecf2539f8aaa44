"""Figures as a page that needs nothing but itself."""

from collections.abc import Sequence
from datetime import UTC
from typing import Any

import jinja2
import numpy as np
from plotly.offline import get_plotlyjs

from mopn.outputs.report.figures import Figures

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
        loader=jinja2.PackageLoader("mopn.outputs.report", "."),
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
