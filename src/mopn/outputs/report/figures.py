"""The numbers that a report shows. They do not grow with the length of what it covers."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from mopn.outputs.events import clock
from mopn.outputs.report.timeline import Timeline
from mopn.scene.readings import Event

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
