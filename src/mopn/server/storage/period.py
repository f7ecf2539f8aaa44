"""A stretch of one camera's history, as a table, a CSV or a report."""

import math
from collections import defaultdict
from datetime import datetime, timezone

import numpy as np

from mopn.arrays import Map
from mopn.csv_text import as_csv, as_text
from mopn.scene.readings import Event
from mopn.server.storage.history import History, resolution_for
from mopn.sinks.report.page import MOST_ALERTS, Figures, render
from mopn.sinks.report.timeline import Bucket

UNMEASURED = (0, 0, np.nan, np.nan)  # frames, total, low and high


class Period:
    """A row for every slot of time, and a column for every series. Nothing measured is NaN."""

    def __init__(self, history: History, camera: str, start: float, end: float, most_rows: int):
        self._history, self._camera, self._start, self._end = history, camera, start, end
        self.seconds = resolution_for(start, end, most_rows)
        self.times = np.arange(
            int(start // self.seconds) * self.seconds, math.ceil(end), self.seconds
        )
        first, shape = int(self.times[0]), (len(self.times), 4)
        tables: dict[tuple[str, str], Map] = defaultdict(lambda: np.full(shape, UNMEASURED))
        for moment, kind, name, *values in history.samples(camera, start, end, self.seconds):
            tables[kind, name][(moment - first) // self.seconds] = values
        self.zones = [name for kind, name in tables if kind == "zone"]
        self.lines = [name for kind, name in tables if kind == "followed"]
        series = [("count", ""), *(("zone", name) for name in self.zones)]
        self._counted = len(series)
        series += [(way, name) for name in self.lines for way in ("in", "out")]
        self._flows = np.s_[self._counted : len(series)]
        series += [("followed", name) for name in self.lines]
        table = np.stack([tables[each] for each in series], axis=1)
        self._frames, self._total, self._low, self._high = table.transpose(2, 0, 1)

    def columns(self) -> list[tuple[str, list[float | None]]]:
        """In each slot: mean people, crossings, and for how long each line was followed."""
        with np.errstate(invalid="ignore"):
            values = self._total / np.where(
                np.arange(self._total.shape[1]) < self._counted, self._frames, self._frames > 0
            )
        names = [
            "count",
            *self.zones,
            *(f"{name}_{way}" for name in self.lines for way in ("in", "out")),
            *(f"{name}_seconds" for name in self.lines),
        ]
        return [
            (name, [None if np.isnan(value) else value for value in column.round(3).tolist()])
            for name, column in zip(names, values.T, strict=True)
        ]

    def csv(self, zone: timezone) -> str:
        names, values = zip(*self.columns(), strict=True)
        times = (datetime.fromtimestamp(each, zone).isoformat() for each in self.times.tolist())
        return as_csv([["time", *map(as_text, names)], *zip(times, *values, strict=True)])

    def report(self, zone: timezone) -> str | None:
        """None if nothing was counted."""
        if not self._frames.any():
            return None
        # From a whole hour, so that intervals begin at round times.
        origin, counted = int(self.times[0] - self.times[0] % 3600), np.s_[: self._counted]
        figures = Figures(self.zones, self.lines, origin=datetime.fromtimestamp(origin, zone))
        for row, moment in enumerate((self.times - origin).tolist()):
            parts = (self._frames, self._total, self._low, self._high)
            figures.counts.merge(moment, Bucket(*(part[row, counted] for part in parts)))
            if self._frames[row, self._flows].any():
                figures.flows.add(moment, self._total[row, self._flows].reshape(-1, 2).astype(int))
        if self.lines:
            drawn, followed = self._frames[:, self._flows.stop :], self._frames[:, self._flows]
            figures.unfollowed = int((drawn - followed[:, ::2]).max(axis=1).sum())
        figures.frames, figures.end = int(self._frames[:, 0].sum()), self._end - origin
        for row in reversed(
            self._history.alerts(self._camera, self._start, self._end, MOST_ALERTS)
        ):
            ended = (row["ended"] or self._end) - origin
            what = (row["alert"], row["zone"], row["above"], row["unit"])
            still_on = row["cut_short"] or row["ended"] is None
            figures.alerts.append(
                Event("end", *what, 0, ended, row["since"] - origin, 0, row["peak"], still_on)
            )
        figures.alerts_started = len(figures.alerts)
        return render(self._camera, figures)
