"""The history's alerts: a row for each, which is kept up to date while the alert is on."""

import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from mopn.clock import Stretch
from mopn.scene.readings import Event
from mopn.sinks.report.alerts import Episode, Outcome, Threshold

INSERT = """
INSERT INTO alerts
VALUES (:camera, :alert, :zone, :above, :unit, :since, :started, :ended, :peak, :cut_short)
"""
UPDATE = """
UPDATE alerts SET ended = :ended, peak = :peak, cut_short = :cut_short
WHERE started = :started AND camera = :camera AND alert = :alert
"""


class AlertRow(NamedTuple):
    """A row of `alerts`. Its times are Unix times, and `ended` is None while the alert is on."""

    camera: str
    alert: int
    zone: str | None
    above: float
    unit: str
    since: float
    started: float
    ended: float | None
    peak: float
    cut_short: bool

    def ended_at(self, moment: float, cut_short: bool) -> "AlertRow":
        """Return the row once the alert is over: never before it began, whatever the clock did."""
        return self._replace(ended=max(moment, self.started), cut_short=cut_short)

    def as_end(self) -> Event:
        """Return an ended alert's event. No frame or value is stored, so 0 and the peak serve."""
        return Event(
            event="end",
            alert=self.alert,
            zone=self.zone,
            above=self.above,
            unit=self.unit,
            frame=0,
            time=self.ended,
            since=self.since,
            value=self.peak,
            peak=self.peak,
            cut_short=self.cut_short,
        )

    def as_episode(self, now: float) -> Episode:
        outcome: Outcome = "cut short" if self.cut_short else "ended"
        end = self.ended
        if end is None:
            outcome, end = "still on", max(now, self.started)
        threshold = Threshold(self.zone, self.above, self.unit)
        return Episode(threshold, Stretch(self.since, end), self.peak, outcome)


def write_alerts(database: sqlite3.Connection, rows: Iterable[AlertRow]) -> None:
    """Bring each alert's row up to date, or add it."""
    for row in rows:
        if not database.execute(UPDATE, row._asdict()).rowcount:
            database.execute(INSERT, row._asdict())


class AlertLog:
    """Turns events into rows, and holds those that are yet to be written. It has no lock."""

    def __init__(self) -> None:
        self._on: dict[tuple[str, int], AlertRow] = {}  # by camera and number
        self._unwritten: dict[tuple[str, int, float], AlertRow] = {}

    def record(self, camera: str, event: Event) -> Event:
        """Note a start or an end, and return it with the times that are stored."""
        identity = (camera, event.alert)
        moment = event.time or 0
        if event.event == "start":
            self._on[identity] = row = AlertRow(
                camera=camera,
                alert=event.alert,
                zone=event.zone,
                above=event.above,
                unit=event.unit,
                since=event.since or moment,
                started=moment,
                ended=None,
                peak=event.peak,
                cut_short=False,
            )
        elif identity in self._on:
            row = self._on.pop(identity).ended_at(moment, event.cut_short)._replace(peak=event.peak)
            event = replace(event, since=row.since, time=row.ended)
        else:
            return event
        self.queue(row)
        return event

    def raise_peaks(self, camera: str, alerts_on: Iterable[Event]) -> None:
        for event in alerts_on:
            identity = (camera, event.alert)
            row = self._on.get(identity)
            if row and event.peak > row.peak:
                self._on[identity] = row._replace(peak=event.peak)
                self.queue(self._on[identity])

    def queue(self, row: AlertRow) -> None:
        self._unwritten[row.camera, row.alert, row.started] = row

    def take_unwritten(self) -> list[AlertRow]:
        rows, self._unwritten = self._unwritten, {}
        return list(rows.values())

    def put_back(self, rows: list[AlertRow]) -> None:
        """Queue rows that could not be written again, unless they have changed since."""
        for row in rows + self.take_unwritten():
            self.queue(row)
