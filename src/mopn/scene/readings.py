"""A frame's numbers, by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from mopn.arrays import Map
from mopn.counting.result import Result

MAX_STEP_SECONDS = 0.35  # any longer, and people in a crowd are taken for their neighbours
GAP_SECONDS = 1.0  # one step that is longer loses everybody


@dataclass(frozen=True)
class ZoneReading:
    count: float
    per_m2: float | None  # None without a floor, or where the zone reaches the horizon
    speed: float | None  # metres a second with a floor, else the scene's pixels a second
    direction: float | None  # degrees clockwise from up, in the picture


class Crossings(NamedTuple):
    entered: int
    left: int


@dataclass(frozen=True)
class Event:
    event: Literal["start", "end"]
    alert: int  # its place in the scene file, from 1
    zone: str | None
    above: float
    unit: str
    frame: int
    time: float | None
    since: float | None  # when the level was first exceeded
    value: float
    peak: float
    cut_short: bool = False  # it ended only because the footage or its scene did

    @property
    def happened(self) -> str:
        return (
            "started" if self.event == "start" else "was cut short" if self.cut_short else "ended"
        )

    @property
    def subject(self) -> str:
        return f"{self.zone or 'the whole picture'} {self.level}"

    @property
    def level(self) -> str:
        return f"above {self.above:g} {'people' if self.unit == 'people' else 'per m²'}"


@dataclass(frozen=True, eq=False)
class Reading:
    result: Result
    """The frame's result, less the regions to ignore."""
    zones: Mapping[str, ZoneReading] = field(default_factory=dict)
    lines: Mapping[str, Crossings | None] = field(default_factory=dict)
    """Running totals. None where this frame is too long after the last to follow anyone."""
    alerts: Sequence[Event] = ()
    """The start of each alert that is on."""
    events: Sequence[Event] = ()
    """The alerts that started or ended at this frame."""
    movement: Map = field(default_factory=lambda: np.empty((0, 4)), repr=False)
    """For each walker who is being followed: x, y, and the velocity, in the scene's pixels."""
    crossed: Mapping[str, Crossings] = field(default_factory=dict)
    """What this frame added to each total that is not None."""
