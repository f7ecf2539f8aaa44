"""An alert starts once its level has been held, and ends once the level has clearly fallen."""

import math
from dataclasses import replace

from mopn.counting.result import Result
from mopn.scene.readings import Event
from mopn.scene.schema import Alert

DIP_SECONDS = 1.0  # counts flicker, so a shallow dip this short does not break a hold
CALM_SECONDS = 3.0  # below the clearing level, for an alert to end
OUTAGE_SECONDS, OUTAGE_STEPS = 2.0, 5  # a step longer than both is an outage, not a slow camera
ROUNDING = 1e-6


class AlertMonitor:
    def __init__(self, alert: Alert, number: int):
        self._alert, self._number = alert, number
        self.start: Event | None = None  # while it is on
        self._since: float | None = None
        self._last_above = self._last_high = self._peak = self._now = 0.0
        self._step = math.inf
        self._latest: Event | None = None

    def advance(self, result: Result, value: float) -> Event | None:
        alert, now = self._alert, result.time or 0.0
        step, usual = now - self._now, self._step
        self._now, self._step = now, step or usual
        if step > max(OUTAGE_SECONDS, OUTAGE_STEPS * usual):  # nobody knows what happened meanwhile
            self._last_high, self._since = now, self._since if self.start else None
        if value > alert.above:
            if self._since is None:
                self._since, self._peak = now, value
            self._last_above, self._peak = now, max(self._peak, value)
        if value >= alert.clears_at:
            self._last_high = now
        if self._since is None:
            return None
        since = None if result.time is None else self._since
        self._latest = Event(
            "end",
            self._number,
            alert.zone,
            alert.above,
            alert.unit,
            result.frame,
            result.time,
            since,
            value,
            self._peak,
        )
        if self.start:
            calm = result.time is None or now - self._last_high >= CALM_SECONDS - ROUNDING
            if value < alert.clears_at and calm:
                self.start = self._since = None
                return self._latest
        elif value < alert.clears_at or now - self._last_above > DIP_SECONDS:
            self._since = None
        elif value > alert.above and now - self._since >= alert.seconds - ROUNDING:
            self.start = replace(self._latest, event="start")
            return self.start
        return None

    def cut_short(self) -> Event | None:
        """The end of an alert that is still on when the footage stops."""
        was_on, self.start, self._since = self.start, None, None
        return replace(self._latest, cut_short=True) if was_on and self._latest else None
