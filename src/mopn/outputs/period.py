"""A stretch of one camera's history, as a table, a CSV or a report."""

import csv
import io
import math
from datetime import datetime, timezone

import numpy as np

from mopn.outputs.counts_csv import as_text
from mopn.outputs.history import History, resolution_for
from mopn.outputs.report.figures import MOST_ALERTS, Figures
from mopn.outputs.report.page import render
from mopn.outputs.report.timeline import Span
from mopn.scene.readings import Event


class Period:
    """A row for every slot of time, and a column for every series. Nothing measured is NaN."""

    def __init__(self, history: History, camera: str, start: float, end: float, most_rows: int):
        self._history, self._camera, self._start, self._end = history, camera, start, end
        self.seconds = resolution_for(start, end, most_rows)
        samples = history.samples(camera, start, end, self.seconds)
        self.times = np.arange(
            int(start // self.seconds) * self.seconds, math.ceil(end), self.seconds
        )
        self.zones = list(dict.fromkeys(each.name for each in samples if each.kind == "zone"))
        self.lines = list(dict.fromkeys(each.name for each in samples if each.kind == "in"))
        series = [("count", ""), *(("zone", name) for name in self.zones)]
        self._counted = len(series)
        series += [(way, name) for name in self.lines for way in ("in", "out")]
        columns = {each: number for number, each in enumerate(series)}
        table = np.full((len(self.times), len(series), 4), (0, 0, np.nan, np.nan))
        for moment, kind, name, *values in samples:
            table[(moment - self.times[0]) // self.seconds, columns[kind, name]] = values
        self._frames, self._total, self._low, self._high = table.transpose(2, 0, 1)

    def columns(self) -> list[tuple[str, list[float | None]]]:
        """Mean people, and the crossings in each slot."""
        with np.errstate(invalid="ignore"):
            values = self._total / np.where(
                np.arange(self._total.shape[1]) < self._counted, self._frames, self._frames > 0
            )
        names = [
            "count",
            *self.zones,
            *(f"{name}_{way}" for name in self.lines for way in ("in", "out")),
        ]
        return [
            (name, [None if np.isnan(value) else value for value in column.round(3).tolist()])
            for name, column in zip(names, values.T, strict=True)
        ]

    def csv(self, zone: timezone) -> str:
        names, values = zip(*self.columns(), strict=True)
        file = io.StringIO()
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["time", *map(as_text, names)])
        times = (datetime.fromtimestamp(each, zone).isoformat() for each in self.times.tolist())
        rows.writerows(zip(times, *values, strict=True))
        return file.getvalue()

    def report(self, zone: timezone) -> str | None:
        """None if nothing was counted."""
        if not self._frames.any():
            return None
        # From a whole hour, so that intervals begin at round times.
        origin, counted = int(self.times[0] - self.times[0] % 3600), np.s_[: self._counted]
        figures = Figures(self.zones, self.lines, origin=datetime.fromtimestamp(origin, zone))
        for row, moment in enumerate((self.times - origin).tolist()):
            parts = (self._frames, self._total, self._low, self._high)
            figures.counts.merge(moment, Span(*(part[row, counted] for part in parts)))
            if self._frames[row, self._counted :].any():
                figures.flows.add(
                    moment, self._total[row, self._counted :].reshape(-1, 2).astype(int)
                )
        if self.lines:
            followed, frames = self._frames[:, self._counted :].max(axis=1), self._frames[:, 0]
            figures.unfollowed = int((frames - followed).sum())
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
