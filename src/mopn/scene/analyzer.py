"""Turns one stream's results into readings."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mopn.arrays import Array, Size, same_shape, size_of
from mopn.counting.result import Result
from mopn.errors import MopnError
from mopn.scene.alerts import SceneAlerts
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
from mopn.scene.schema import Alert
from mopn.scene.zones import coverage
from mopn.tracking.tracker import Tracker
from mopn.tracking.tracks import Tracks


@dataclass(frozen=True)
class AnalyzerSettings:
    """When tracks are followed, and how they give a zone its speed."""

    max_overrun_seconds: float = 0.25
    """By how much the latest steps together may exceed `MAX_STEP_SECONDS` each."""
    overrun_cap_seconds: float = 0.5
    """No more overrun is remembered. Less resumes tracking sooner once frames come faster."""
    min_tracked_people: float = 0.5
    """A zone with fewer people in settled tracks has no speed and no direction."""
    speed_step_seconds: float = 0.1
    """A velocity is projected to the floor as a step this long. Shorter bends less."""


ANALYSIS = AnalyzerSettings()


class _FramePacing:
    """Judges whether frames come close enough together for people to be tracked.

    Steps are uneven where frames are thinned or dropped, so short ones make up for long ones.
    """

    def __init__(self, rate: float | None):
        is_too_slow = rate and 1 / rate > MAX_STEP_SECONDS
        self._overrun = ANALYSIS.overrun_cap_seconds if is_too_slow else 0.0
        self._last_time: float | None = None

    def step_to(self, time: float | None) -> float | None:
        """Return the seconds since the last frame, or None if nobody can be tracked over them."""
        last_time = self._last_time
        self._last_time = time or 0.0
        if time is None:
            return None
        if last_time is None:
            seconds = MAX_STEP_SECONDS
        else:
            seconds = time - last_time
            if not 0 < seconds <= GAP_SECONDS:
                return None
            overrun = self._overrun + seconds - MAX_STEP_SECONDS
            self._overrun = min(max(overrun, 0), ANALYSIS.overrun_cap_seconds)
        return None if self._overrun > ANALYSIS.max_overrun_seconds else seconds


class SceneAnalyzer:
    """Applies a scene to the results of one stream, which it must be given in order."""

    def __init__(self, geometry: SceneGeometry, rate: float | None = None):
        """`rate`, if known, tells from the first frame on that frames are too far apart."""
        self._geometry = geometry
        self._pacing = _FramePacing(rate)
        self._tracker = Tracker()
        self._line_counter = LineCounter(len(geometry.lines))
        self._alerts = SceneAlerts(geometry.file.alert)
        self._working_size: Size | None = None
        self._grid: Size = (0, 0)  # of the density map that the coverages were made for

    def read(self, result: Result) -> Reading:
        """Return the reading of the next frame."""
        self._check(result)
        self._fit_grid(size_of(result.density))
        self._fit_working_size(result.working_size)
        result = self._without_ignored(result)
        totals_before = self._line_counter.totals.copy()
        is_tracked = self._track(result)
        totals = self._line_counter.totals
        tracks = self._tracks_in_scene(result.working_size)
        zones = self._read_zones(result, tracks.settled())
        events = self._alerts.advance(result, lambda alert: self._value_of(alert, result, zones))
        return Reading(
            result=result,
            zones=zones,
            lines={
                name: total if is_tracked else None for name, total in self._by_line(totals).items()
            },
            alerts=self._alerts.starts,
            events=events,
            tracks=tracks,
            crossed=self._by_line(totals - totals_before) if is_tracked else {},
            has_floor=self._geometry.floor is not None,
        )

    def reread(self, reading: Reading) -> Reading:
        """Give totals and alerts to the next reading, whose zones and crossings are known."""
        result, zones = reading.result, dict(reading.zones)
        if reading.crossed:
            self._line_counter.totals += list(reading.crossed.values())
        totals = self._by_line(self._line_counter.totals)
        events = self._alerts.advance(result, lambda alert: self._value_of(alert, result, zones))
        return replace(
            reading,
            lines={name: total if reading.crossed else None for name, total in totals.items()},
            alerts=self._alerts.starts,
            events=events,
            has_floor=self._geometry.floor is not None,
        )

    def finish(self) -> list[Event]:
        """End the alerts that are still on, and return their events."""
        return self._alerts.cut_short()

    def take_over(self, earlier: "SceneAnalyzer") -> list[Event]:
        """Go on with the unchanged alerts of an earlier scene. Return the ends of its others."""

        def is_redrawn(alert: Alert) -> bool:
            return self._geometry.watched_by(alert) != earlier._geometry.watched_by(alert)

        return self._alerts.take_over(earlier._alerts, is_redrawn)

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
                "give the images' frame rate"
            )

    def _fit_grid(self, grid: Size) -> None:
        """Work out what share of each cell is ignored, and in each zone, if the grid is new."""
        if grid == self._grid:
            return
        geometry = self._geometry
        self._grid = grid
        self._unignored = 1 - coverage(geometry.ignored, geometry.size, grid)
        shares = [coverage(heads, geometry.size, grid) for heads in geometry.zones.values()]
        self._zone_coverage = np.array(shares, np.float32).reshape(-1, grid[1], grid[0])

    def _fit_working_size(self, working_size: Size) -> None:
        """Convert whatever is kept in working pixels, so that a new size loses nobody."""
        if self._working_size and working_size != self._working_size:
            factors = np.divide(working_size, self._working_size)
            self._tracker.rescale(factors)
            self._line_counter.rescale(factors)
        self._working_size = working_size

    def _without_ignored(self, result: Result) -> Result:
        if not self._geometry.file.ignore:
            return result
        density = result.density * self._unignored
        return replace(result, density=density, count=float(density.sum(dtype=float)))

    def _track(self, result: Result) -> bool:
        """Advance the tracks and the line totals. Return False if the frame came too late."""
        geometry = self._geometry
        seconds = self._pacing.step_to(result.time)
        if seconds is None:
            self._tracker.reset()
            return False
        if geometry.zones or len(geometry.lines):
            self._tracker.add(result, seconds)
            if result.is_key:
                ends = geometry.lines * np.divide(result.working_size, geometry.size)
                self._line_counter.advance(self._tracker.tracks, ends)
        return True

    def _tracks_in_scene(self, working_size: Size) -> Tracks:
        floor = self._geometry.floor
        tracks = self._tracker.tracks.scaled(np.divide(self._geometry.size, working_size))
        return replace(tracks, metres=floor.under(tracks.places)) if floor else tracks

    def _by_line(self, table: Array) -> dict[str, Crossings]:
        rows = zip(self._geometry.file.line, table.tolist(), strict=True)
        return {line.name: Crossings(*row) for line, row in rows}

    def _read_zones(self, result: Result, tracks: Tracks) -> dict[str, ZoneReading]:
        """Sum the density in each zone, and average the velocities of its tracks."""
        # Not matmul: the threads of numpy's BLAS would fight the network's for the cores.
        by_row = np.einsum("zhw,hw->zh", self._zone_coverage, result.density)
        counts = by_row.sum(axis=1, dtype=float).tolist()
        motions = self._sum_motion(tracks).tolist()
        zones = {}
        for (name, area), count, motion in zip(
            self._geometry.areas.items(), counts, motions, strict=True
        ):
            people, speed, right, down = motion
            is_tracked = people >= ANALYSIS.min_tracked_people
            zones[name] = ZoneReading(
                count=count,
                per_m2=count / area if math.isfinite(area) else None,
                speed=speed / people if is_tracked else None,
                direction=math.degrees(math.atan2(right, -down)) % 360 if is_tracked else None,
            )
        return zones

    def _sum_motion(self, tracks: Tracks) -> Array:
        """Return a row a zone: its tracked people, and the sums of their speeds and velocities."""
        geometry = self._geometry
        if geometry.floor:
            to_metres = geometry.floor.heads_to_metres
            ahead = tracks.places + ANALYSIS.speed_step_seconds * tracks.velocities
            steps = project(to_metres, ahead) - project(to_metres, tracks.places)
            speeds = np.hypot(*steps.T) / ANALYSIS.speed_step_seconds
            people = tracks.people * in_front(to_metres, tracks.places)
        else:
            speeds = np.hypot(*tracks.velocities.T)
            people = tracks.people
        x, y = (tracks.places * self._grid / geometry.size).astype(int).T
        people_in_zones = self._zone_coverage[:, y, x] * people
        per_person = np.column_stack([np.ones(len(tracks)), speeds, tracks.velocities])
        return np.einsum("zt,tk->zk", people_in_zones, per_person)

    def _value_of(self, alert: Alert, result: Result, zones: dict[str, ZoneReading]) -> float:
        if alert.zone is None:
            return result.count
        people = zones[alert.zone].count
        return people / self._geometry.areas[alert.zone] if alert.unit == "per_m2" else people
