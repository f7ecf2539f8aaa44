"""Turning one stream's results into readings."""

import math
from dataclasses import replace

import numpy as np

from mopn.arrays import Map, Size, same_shape, size_of
from mopn.counting.result import Result
from mopn.errors import MopnError
from mopn.scene.alerts import AlertMonitor
from mopn.scene.floor import in_front, project
from mopn.scene.geometry import SceneGeometry
from mopn.scene.lines import LineCounter
from mopn.scene.readings import (
    GAP_SECONDS,
    MAX_STEP_SECONDS,
    Crossings,
    Event,
    Reading,
    ZoneReading,
)
from mopn.scene.zones import coverage
from mopn.tracking.tracker import NOBODY, step

SETTLED_SECONDS = 0.25  # of following, before a walker's velocity means anything
MAX_OVERRUN = 0.25  # seconds by which the latest steps together may be too long
SOMEBODY = 0.5
MOMENT = 0.1  # seconds, over which a velocity is brought down to the floor


class SceneAnalyzer:
    def __init__(self, geometry: SceneGeometry, rate: float | None = None):
        """`rate`, if known, tells from the first frame on that frames are too far apart."""
        self._geometry = geometry
        self._tally = LineCounter(len(geometry.lines))
        self._alarms = [
            AlertMonitor(alert, number) for number, alert in enumerate(geometry.file.alert, 1)
        ]
        self._walkers = NOBODY
        # Steps are uneven where frames are thinned or dropped, so short ones make up for long ones.
        self._overrun = 2 * MAX_OVERRUN if rate and 1 / rate > MAX_STEP_SECONDS else 0.0
        self._last: Result | None = None
        self._passed: list[Result] = []  # since the walkers' last step
        self._waited = 0.0
        self._cells: Size = (0, 0)

    def read(self, result: Result) -> Reading:
        geometry = self._geometry
        self._check(result)
        if size_of(result.density) != self._cells:
            self._cover(size_of(result.density))
        if geometry.file.ignore:
            density = result.density * self._watched
            result = replace(result, density=density, count=float(density.sum(dtype=float)))
        before = self._tally.totals.copy()
        followed = self._follow(result)
        totals = self._by_line(self._tally.totals)
        lines = {name: total if followed else None for name, total in totals.items()}
        crossed = self._by_line(self._tally.totals - before) if followed else {}
        movement, people = self._movement(result)
        zones = self._zones(result, movement, people)
        events: list[Event] = []
        for alarm, alert in zip(self._alarms, geometry.file.alert, strict=True):
            value = result.count if alert.zone is None else zones[alert.zone].count
            if alert.zone and alert.unit == "per_m2":
                value /= geometry.areas[alert.zone]
            events += filter(None, [alarm.advance(result, value)])
        alerts = [alarm.start for alarm in self._alarms if alarm.start]
        return Reading(result, zones, lines, alerts, events, movement, crossed)

    def finish(self) -> list[Event]:
        """The ends of the alerts that are still on."""
        return list(filter(None, (alarm.cut_short() for alarm in self._alarms)))

    def _by_line(self, table: Map) -> dict[str, Crossings]:
        rows = zip(self._geometry.file.line, table.tolist(), strict=True)
        return {line.name: Crossings(*row) for line, row in rows}

    def _check(self, result: Result) -> None:
        geometry = self._geometry
        if not same_shape(geometry.size, result.size):
            raise MopnError(
                f"{geometry.name}: size: {geometry.size[0]:g}x{geometry.size[1]:g} has another "
                f"aspect ratio than the source's {result.size[0]}x{result.size[1]}"
            )
        if result.time is None and any(alert.seconds for alert in geometry.file.alert):
            raise MopnError(
                f"{geometry.name}: an alert with `seconds` needs frames with times: "
                "give the folder's frame rate"
            )

    def _cover(self, cells: Size) -> None:
        geometry, self._cells = self._geometry, cells
        self._watched = 1 - coverage(geometry.ignored, geometry.size, cells)
        covered = [coverage(heads, geometry.size, cells) for heads in geometry.zones.values()]
        self._covered = np.array(covered, np.float32).reshape(-1, cells[1], cells[0])

    def _follow(self, result: Result) -> bool:
        last, self._last = self._last, result
        seconds = (result.time or 0) - (last.time or 0) if last else MAX_STEP_SECONDS
        is_gap = result.time is None or not 0 < seconds <= GAP_SECONDS
        if last and not is_gap:
            overrun = self._overrun + seconds - MAX_STEP_SECONDS
            self._overrun = min(max(overrun, 0), 2 * MAX_OVERRUN)
        if is_gap or self._overrun > MAX_OVERRUN:
            self._walkers, self._passed, self._waited = NOBODY, [], 0
            return False
        if last and last.working_size != result.working_size:
            self._walkers = NOBODY
        if self._geometry.zones or len(self._geometry.lines):
            self._passed.append(result)
            self._waited += seconds
            if not result.is_key:  # carried peaks show nothing new, and lag behind their people
                return True
            self._walkers = step(self._walkers, self._passed, self._waited)
            self._passed, self._waited = [], 0
            to_working = np.divide(result.working_size, self._geometry.size)
            self._tally.advance(self._walkers, self._geometry.lines * to_working)
        return True

    def _movement(self, result: Result) -> tuple[Map, Map]:
        """The place and velocity of each walker who is in sight, and how many people each is."""
        walkers, to_scene = self._walkers, np.divide(self._geometry.size, result.working_size)
        settled = (walkers.ages >= SETTLED_SECONDS) & (walkers.unseen == 0)
        movement = np.hstack([walkers.places * to_scene, walkers.velocities * to_scene])
        return movement[settled], walkers.people[settled]

    def _zones(self, result: Result, movement: Map, people: Map) -> dict[str, ZoneReading]:
        geometry, places, velocities = self._geometry, movement[:, :2], movement[:, 2:]
        speeds = np.hypot(*velocities.T)
        if geometry.floor:
            to_metres = geometry.floor.heads_to_metres
            steps = project(to_metres, places + MOMENT * velocities) - project(to_metres, places)
            speeds, people = np.hypot(*steps.T) / MOMENT, people * in_front(to_metres, places)
        x, y = (places * self._cells / geometry.size).astype(int).T
        weights = self._covered[:, y, x] * people
        sums = np.einsum(
            "zw,wk->zk", weights, np.column_stack([np.ones(len(x)), speeds, velocities])
        )
        # Not matmul: the threads of numpy's BLAS would fight the network's for the cores.
        counts = np.einsum("zhw,hw->zh", self._covered, result.density).sum(axis=1, dtype=float)
        zones = {}
        for (name, area), count, (followed, speed, across, down) in zip(
            geometry.areas.items(), counts.tolist(), sums.tolist(), strict=True
        ):
            moving = followed >= SOMEBODY
            zones[name] = ZoneReading(
                count,
                count / area if math.isfinite(area) else None,
                speed / followed if moving else None,
                math.degrees(math.atan2(across, -down)) % 360 if moving else None,
            )
        return zones
