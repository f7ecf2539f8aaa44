"""Starts an alert once its threshold has been held, and ends it once the value has fallen."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import count

from mopn.counting.result import Result
from mopn.scene.readings import Event
from mopn.scene.schema import Alert

TIME_TOLERANCE = 1e-6  # seconds: frame times are not exact in binary


@dataclass(frozen=True)
class AlertSettings:
    """How alerts bear with flickering counts and missing frames."""

    dip_seconds: float = 1.0
    """A shallow dip under the threshold breaks a hold only if it is longer."""
    clear_seconds: float = 3.0
    """How long the value must stay under the clearing threshold for an alert to end."""
    outage_seconds: float = 2.0
    """A step between two frames is an outage if it is longer than this, and than the next."""
    outage_steps: float = 5
    """Times the step before it. Steps that are all long are only a slow camera."""
    max_outage_seconds: float = 60
    """A longer outage, such as a gap between two files, cuts short an alert that is on."""


ALERTS = AlertSettings()


class AlertMonitor:
    """Watches the value of one alert.

    A hold begins when the value exceeds the threshold. If it lasts for the alert's `seconds`, the
    alert is on, and `start` is its event.
    """

    def __init__(self, alert: Alert, number: int):
        self.alert = alert
        self.start: Event | None = None
        self.number = number
        self.is_redrawn = False  # the next value is of another region than the last
        self._held_since: float | None = None
        self._peak = 0.0
        self._last_above = 0.0  # the last time above the threshold
        self._last_uncleared = 0.0  # the last time at or above the clearing threshold
        self._last_time = 0.0
        self._last_step = math.inf
        self._end_if_stopped: Event | None = None

    def advance(self, result: Result, value: float) -> Event | None:
        """Take a frame's value, and return the start or the end that it causes."""
        now = result.time or 0.0
        is_redrawn, self.is_redrawn = self.is_redrawn, False
        if is_redrawn and value < self.alert.clears_at:
            return self.cut_short()  # nobody was seen to leave
        unseen_seconds = self._allow_for_outage(now)
        if result.sight == "lost" or (self.start and unseen_seconds > ALERTS.max_outage_seconds):
            return self.cut_short()
        if result.sight == "doubtful":
            self._last_uncleared = now  # a low count may be the camera's fault
        if result.problem:
            return None
        self._record(now, value)
        if self._held_since is None:
            return None
        end = self._end_if_stopped = self._end_at(result, value)
        if self.start:
            if result.sight == "clear" and self._has_cleared(result.time, value):
                self.start = self._held_since = None
                return end
            self.start = replace(self.start, peak=self._peak)
        elif value < self.alert.clears_at or now - self._last_above > ALERTS.dip_seconds:
            self._held_since = None
        elif value > self.alert.above and _has_lasted(now - self._held_since, self.alert.seconds):
            self.start = replace(end, event="start")
            return self.start
        return None

    def cut_short(self) -> Event | None:
        """Return the end of the alert, if it is still on when there is no more to see."""
        end = self._end_if_stopped if self.start else None
        self.start = self._held_since = None
        return replace(end, cut_short=True) if end else None

    def _allow_for_outage(self, now: float) -> float:
        """Let an outage count neither towards a hold nor towards clearing. Return its length."""
        step = now - self._last_time
        is_outage = step > max(ALERTS.outage_seconds, ALERTS.outage_steps * self._last_step)
        if is_outage:
            self._last_uncleared = now
            if not self.start:
                self._held_since = None
        self._last_time = now
        self._last_step = step or self._last_step
        return step if is_outage else 0

    def _record(self, now: float, value: float) -> None:
        if value > self.alert.above:
            if self._held_since is None:
                self._held_since = now
                self._peak = value
            self._last_above = now
            self._peak = max(self._peak, value)
        if value >= self.alert.clears_at:
            self._last_uncleared = now

    def _has_cleared(self, time: float | None, value: float) -> bool:
        if value >= self.alert.clears_at:
            return False
        return time is None or _has_lasted(time - self._last_uncleared, ALERTS.clear_seconds)

    def _end_at(self, result: Result, value: float) -> Event:
        return Event(
            event="end",
            alert=self.number,
            zone=self.alert.zone,
            above=self.alert.above,
            unit=self.alert.unit,
            frame=result.frame,
            time=result.time,
            since=None if result.time is None else self._held_since,
            value=value,
            peak=self._peak,
        )


class SceneAlerts:
    """The monitors of a scene's alerts, in the order of its file."""

    def __init__(self, alerts: Iterable[Alert]):
        self._monitors = [AlertMonitor(alert, number) for number, alert in enumerate(alerts, 1)]

    @property
    def starts(self) -> list[Event]:
        """The start of each alert that is on."""
        return [monitor.start for monitor in self._monitors if monitor.start]

    def advance(self, result: Result, value_of: Callable[[Alert], float]) -> list[Event]:
        """Take a frame's values, and return the starts and the ends that they cause."""
        events = [monitor.advance(result, value_of(monitor.alert)) for monitor in self._monitors]
        return self._happened(events)

    def cut_short(self) -> list[Event]:
        """End the alerts that are on, and return their events."""
        return self._happened([monitor.cut_short() for monitor in self._monitors])

    def take_over(self, earlier: "SceneAlerts", is_redrawn: Callable[[Alert], bool]) -> list[Event]:
        """Go on with the alerts of an earlier scene that are unchanged, and cut its others short.

        `is_redrawn` tells whether an alert's value is now measured in another region.
        """
        unmatched = earlier._monitors.copy()
        for place, fresh in enumerate(self._monitors):
            if monitor := next((each for each in unmatched if each.alert == fresh.alert), None):
                unmatched.remove(monitor)
                monitor.is_redrawn |= is_redrawn(monitor.alert)
                self._monitors[place] = monitor
        self._renumber()
        return self._happened([monitor.cut_short() for monitor in unmatched])

    def _happened(self, events: list[Event | None]) -> list[Event]:
        if any(events):
            self._renumber()
        return [event for event in events if event]

    def _renumber(self) -> None:
        """Number each alert by its place, but leave one that is on the number that it started with.

        Receivers pair an end with its start by that number, so no other alert may have it.
        """
        taken = {start.alert for start in self.starts}
        spare = (number for number in count(len(self._monitors) + 1) if number not in taken)
        for place, monitor in enumerate(self._monitors, 1):
            if not monitor.start:
                monitor.number = next(spare) if place in taken else place


def _has_lasted(seconds: float, needed: float) -> bool:
    return seconds >= needed - TIME_TOLERANCE
