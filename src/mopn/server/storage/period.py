"""Reads a stretch of one camera's history, as columns, a CSV or a report.

It is read a page or a column at a time, so memory does not grow with the stretch or the scene.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np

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
from mopn.server.storage.alerts import AlertRow
from mopn.server.storage.history import FOLLOWED, HOUR, History, Sample, resolution_for
from mopn.sinks.report.page import CHARTED_MEASURES, MAX_LISTED_ALERTS, ReportData, render
from mopn.sinks.report.timeline import Bucket

DECIMALS = 3
PAGE_CELLS = 20_000  # slots times columns, that are in memory at once
UNMEASURED = Sample(time=0, kind="", name="", frames=0, total=0, low=math.nan, high=math.nan)

Slot = dict[tuple[str, str], Sample]  # by kind and name; empty in an outage


class _Column(NamedTuple):
    heading: str
    key: tuple[str, str]  # the kind and the name of its samples
    rollup: Rollup

    def value(self, sample: Sample | None) -> float | None:
        """Return a slot's mean or sum, or None if it has no frame."""
        if sample is None:
            return None
        return round(sample.total / (1 if self.rollup == "sum" else sample.frames), DECIMALS)


def _bucket(slot: Slot, keys: list[tuple[str, str]]) -> Bucket:
    """Return some of a slot's series, side by side."""
    *_, frames, total, low, high = zip(*(slot.get(key, UNMEASURED) for key in keys), strict=True)
    return Bucket(np.array(frames), np.array(total), np.array(low), np.array(high))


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
        self.times = range(int(start // self.seconds) * self.seconds, math.ceil(end), self.seconds)
        stored = history.stored_series(camera, self.times)
        self.zones = [name for kind, name in stored if kind == ZONE_COUNT.kind]
        self.lines = [name for kind, name in stored if kind == FOLLOWED]
        self._series = [each for each in all_series(self.zones, self.lines) if each.measure.stored]
        self._columns = list(self._list_columns())
        self._headings = distinct(column.heading for column in self._columns)

    def _list_columns(self) -> Iterator[_Column]:
        """Yield each stored series, and after the crossings how long each line was followed."""
        for series in self._series:
            measure, name = series
            yield _Column(series.column, (measure.kind, name), measure.rollup)
            if measure is LINE_OUT and name == self.lines[-1]:
                for line in self.lines:
                    yield _Column(f"{line}_seconds", (FOLLOWED, line), "sum")

    def columns(self) -> Iterator[tuple[str, list[float | None]]]:
        """Yield each column's heading, and its value in each slot."""
        for heading, column in zip(self._headings, self._columns, strict=True):
            values: list[float | None] = [None] * len(self.times)
            for sample in self._history.samples_of(self._camera, self.times, *column.key):
                values[self.times.index(sample.time)] = column.value(sample)
            yield heading, values

    def _pages(self) -> Iterator[list[tuple[int, Slot]]]:
        """Yield every slot with its time, a few at once. No read stays open in between."""
        length = max(1, PAGE_CELLS // len(self._columns))
        for first in range(0, len(self.times), length):
            times = self.times[first : first + length]
            slots: dict[int, Slot] = defaultdict(dict)
            for sample in self._history.samples(self._camera, times):
                slots[sample.time][sample.kind, sample.name] = sample
            yield [(time, slots[time]) for time in times]

    def csv(self, time_zone: timezone) -> Iterator[str]:
        """Yield the CSV's text, in pieces."""
        yield as_csv([header_row(["time", *self._headings])])
        for page in self._pages():
            yield "".join(
                f"{datetime.fromtimestamp(time, time_zone).isoformat()},{self._cells(slot)}\n"
                for time, slot in page
            )

    def _cells(self, slot: Slot) -> str:
        if not slot:
            return "," * (len(self._columns) - 1)
        values = (column.value(slot.get(column.key)) for column in self._columns)
        return ",".join("" if value is None else str(value) for value in values)

    def report(self, time_zone: timezone) -> str | None:
        """Return the report's HTML, or None if nothing was counted."""
        origin = self.times[0] - self.times[0] % HOUR  # so that intervals begin at round times
        rows = self._history.alerts(self._camera, self._start, self._end, MAX_LISTED_ALERTS)
        data = ReportData(
            self.zones,
            self.lines,
            origin=datetime.fromtimestamp(origin, time_zone),
            end=self._end - origin,
            alerts_started=len(rows),
            alerts=[self._as_event(AlertRow(**row), origin) for row in reversed(rows)],
        )
        counts = [(COUNT.kind, WHOLE_PICTURE), *((ZONE_COUNT.kind, zone) for zone in self.zones)]
        outage = _bucket({}, counts)
        for page in self._pages():
            for time, slot in page:
                data.counts.merge(time - origin, _bucket(slot, counts) if slot else outage)
                if slot:
                    data.frames += slot.get(counts[0], UNMEASURED).frames
                    self._add_crossings(data, time - origin, slot)
                    self._add_others(data, slot)
        return render(self._camera, data) if data.frames else None

    def _add_crossings(self, data: ReportData, time: int, slot: Slot) -> None:
        if not self.lines:
            return
        entered, left, followed = (
            _bucket(slot, [(kind, line) for line in self.lines])
            for kind in (LINE_IN.kind, LINE_OUT.kind, FOLLOWED)
        )
        if np.any(entered.frames):
            data.crossings.add(time, np.column_stack([entered.total, left.total]).astype(int))
        # Every frame with a line stores FOLLOWED, but only a tracked one stores crossings.
        data.untracked_frames += int(np.max(followed.frames - entered.frames))

    def _add_others(self, data: ReportData, slot: Slot) -> None:
        for series in self._series:
            sample = slot.get((series.measure.kind, series.name))
            if sample and series.measure not in CHARTED_MEASURES:
                total, low, high = np.array([sample.total, sample.low, sample.high])
                data.add_other(series, Bucket(sample.frames, total, low, high))

    def _as_event(self, alert: AlertRow, origin: int) -> Event:
        """Return a stored alert's end. One that is still on is cut short at the period's end."""
        if alert.ended is None:
            alert = alert.ended_at(self._end, cut_short=True)
        return replace(alert.as_end(), time=(alert.ended or 0) - origin, since=alert.since - origin)
