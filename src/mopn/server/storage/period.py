"""Reads a stretch of one camera's history, as a table, a CSV or a report."""

import math
from collections import defaultdict
from datetime import datetime, timezone
from typing import Any

import numpy as np

from mopn.arrays import Array
from mopn.csv_text import as_csv, distinct, header_row
from mopn.scene.measures import (
    COUNT,
    LINE_IN,
    LINE_OUT,
    WHOLE_PICTURE,
    ZONE_COUNT,
    Rollup,
    all_series,
)
from mopn.scene.readings import Event
from mopn.server.storage.history import FOLLOWED, HOUR, History, resolution_for
from mopn.sinks.report.page import CHARTED_MEASURES, MAX_LISTED_ALERTS, ReportData, render
from mopn.sinks.report.timeline import Bucket

DECIMALS = 3
SLOT = np.dtype([("frames", float), ("total", float), ("low", float), ("high", float)])
UNMEASURED = np.array((0, 0, np.nan, np.nan), SLOT)

Column = tuple[str, list[float | None]]  # a heading, and a value for each slot


def _rolled_up(slots: Array, rollup: Rollup) -> list[float | None]:
    """Return each slot's mean or sum, or None if it has no frame."""
    measured = slots["frames"] > 0
    values = slots["total"] if rollup == "sum" else slots["total"] / np.maximum(slots["frames"], 1)
    return [
        value if is_measured else None
        for value, is_measured in zip(values.round(DECIMALS).tolist(), measured, strict=True)
    ]


def _whole_period(slots: Array) -> Bucket:
    return Bucket(
        frames=slots["frames"].sum(),
        total=slots["total"].sum(),
        low=np.nanmin(slots["low"]),
        high=np.nanmax(slots["high"]),
    )


class Period:
    """A camera's history from `start` to `end`, in slots of `seconds` that begin at `times`.

    Its `zones` and `lines` are those that the scene had at any time in it.
    """

    def __init__(self, history: History, camera: str, start: float, end: float, max_rows: int):
        self._history = history
        self._camera = camera
        self._start = start
        self._end = end
        self.seconds = resolution_for(start, end, max_rows)
        first = int(start // self.seconds) * self.seconds
        self.times = np.arange(first, math.ceil(end), self.seconds)
        # By kind and name. A series that was never stored reads as unmeasured.
        self._slots: dict[tuple[str, str], Array] = defaultdict(
            lambda: np.full(len(self.times), UNMEASURED)
        )
        for sample in history.samples(camera, start, end, self.seconds):
            row = (sample.time - first) // self.seconds
            slots = self._slots[sample.kind, sample.name]
            slots[row] = (sample.frames, sample.total, sample.low, sample.high)
        self.zones = [name for kind, name in self._slots if kind == ZONE_COUNT.kind]
        self.lines = [name for kind, name in self._slots if kind == FOLLOWED]
        self._series = [each for each in all_series(self.zones, self.lines) if each.measure.stored]

    def columns(self) -> list[Column]:
        """Return each stored series, and after the crossings how long each line was followed."""
        columns = []
        for series in self._series:
            measure, name = series
            columns.append(
                (series.column, _rolled_up(self._slots[measure.kind, name], measure.rollup))
            )
            if measure is LINE_OUT and name == self.lines[-1]:
                columns += map(self._seconds_followed, self.lines)
        headings, values = zip(*columns, strict=True)
        return list(zip(distinct(headings), values, strict=True))

    def csv(self, time_zone: timezone) -> str:
        headings, values = zip(*self.columns(), strict=True)
        times = [
            datetime.fromtimestamp(time, time_zone).isoformat() for time in self.times.tolist()
        ]
        return as_csv([header_row(["time", *headings]), *zip(times, *values, strict=True)])

    def report(self, time_zone: timezone) -> str | None:
        """Return the report's HTML, or None if nothing was counted."""
        frames = int(self._slots[COUNT.kind, WHOLE_PICTURE]["frames"].sum())
        if not frames:
            return None
        origin = int(self.times[0] - self.times[0] % HOUR)  # so that intervals begin at round times
        rows = self._history.alerts(self._camera, self._start, self._end, MAX_LISTED_ALERTS)
        data = ReportData(
            self.zones,
            self.lines,
            origin=datetime.fromtimestamp(origin, time_zone),
            end=self._end - origin,
            frames=frames,
            alerts_started=len(rows),
            alerts=[self._as_event(row, origin) for row in reversed(rows)],
        )
        times = (self.times - origin).tolist()
        self._add_counts(data, times)
        if self.lines:
            self._add_crossings(data, times)
        for series in self._series:
            slots = self._slots[series.measure.kind, series.name]
            if series.measure not in CHARTED_MEASURES and slots["frames"].any():
                data.add_other(series, _whole_period(slots))
        return render(self._camera, data)

    def _seconds_followed(self, line: str) -> Column:
        return f"{line}_seconds", _rolled_up(self._slots[FOLLOWED, line], "sum")

    def _table(self, kind: str, names: list[str]) -> Array:
        """Return a row for each slot, and a column for each name."""
        return np.column_stack([self._slots[kind, name] for name in names])

    def _add_counts(self, data: ReportData, times: list[int]) -> None:
        zones = [self._slots[ZONE_COUNT.kind, zone] for zone in self.zones]
        table = np.column_stack([self._slots[COUNT.kind, WHOLE_PICTURE], *zones])
        for time, row in zip(times, table, strict=True):
            data.counts.merge(time, Bucket(row["frames"], row["total"], row["low"], row["high"]))

    def _add_crossings(self, data: ReportData, times: list[int]) -> None:
        entered = self._table(LINE_IN.kind, self.lines)
        left = self._table(LINE_OUT.kind, self.lines)
        crossings = np.dstack([entered["total"], left["total"]]).astype(int)
        for row in np.flatnonzero(entered["frames"].any(axis=1)):
            data.crossings.add(times[row], crossings[row])
        # Every frame with a line stores FOLLOWED, but only a tracked one stores crossings.
        untracked = self._table(FOLLOWED, self.lines)["frames"] - entered["frames"]
        data.untracked_frames = int(untracked.max(axis=1).sum())

    def _as_event(self, alert: dict[str, Any], origin: int) -> Event:
        """Return a stored alert's end. One that is still on is cut short at the period's end."""
        return Event(
            event="end",
            alert=alert["alert"],
            zone=alert["zone"],
            above=alert["above"],
            unit=alert["unit"],
            frame=0,  # not stored, and not shown
            time=(alert["ended"] or self._end) - origin,
            since=alert["since"] - origin,
            value=0,  # likewise
            peak=alert["peak"],
            cut_short=alert["cut_short"] or alert["ended"] is None,
        )
