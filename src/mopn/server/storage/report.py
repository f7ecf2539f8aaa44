"""Makes the report of a stretch of one camera's history."""

import math
from collections.abc import Iterator, Sequence
from datetime import tzinfo

import numpy as np

from mopn.clock import HOUR, Stretch
from mopn.scene.geometry import SceneGeometry
from mopn.scene.measures import COUNT, LINE_IN, WHOLE_PICTURE, ZONE_COUNT, ZONE_PER_M2
from mopn.scene.schema import Line, Zone
from mopn.server.clock import unix_time
from mopn.server.storage.history import FOLLOWED, Sample
from mopn.server.storage.period import Period, Slot
from mopn.sinks.report.data import ReportData
from mopn.sinks.report.page import render
from mopn.sinks.report.pictures import Pictures
from mopn.sinks.report.scales import LocalTime
from mopn.sinks.report.timeline import Bucket

UNMEASURED = Sample(time=0, kind="", name="", frames=0, total=0, low=math.nan, high=math.nan)
PEOPLE = (COUNT.kind, WHOLE_PICTURE)


def _in_order(names: list[str], entries: Sequence[Zone | Line]) -> list[str]:
    """Sorts names as the scene has them, with those that it no longer has last."""
    places = {entry.name: place for place, entry in enumerate(entries)}
    return sorted(names, key=lambda name: places.get(name, len(places)))


class HistoryReport:
    """Reads a period into a report's numbers. `scene` is the camera's present one."""

    def __init__(self, period: Period, zone: tzinfo, scene: SceneGeometry | None = None):
        self._period = period
        self._scale = LocalTime(zone)
        alerts = scene.file.alert if scene else ()
        zones = _in_order(period.zones, scene.file.zone if scene else ())
        lines = _in_order(period.lines, scene.file.line if scene else ())
        self._data = data = ReportData(
            self._scale, period.times.start, zones, lines, alerts, period.seconds
        )
        self._keys = [(measure.kind, name) for measure, name in data.series]
        areas = scene.areas if scene else {}
        self._areas = {name: area for name, area in areas.items() if math.isfinite(area)}
        self._used_present_areas = False

    def render(self, pictures: Pictures) -> str | None:
        """Returns the report's HTML, or None if nothing was counted."""
        period, data = self._period, self._data
        data.end_at(min(period.times.start + len(period.times) * period.seconds, unix_time()))
        for page in period.pages():
            for slot in page:
                if slot.samples:
                    self._add(slot)
        if not data.frames:
            return None
        for row in period.history.alert_rows(period.camera, *data.period):
            episode = row.as_episode(unix_time())
            data.alerts.add(episode, episode.when.overlap(data.period))
        return render(period.camera, data, pictures, notes=list(self._notes()))

    def _add(self, slot: Slot) -> None:
        data, (time, samples) = self._data, slot
        data.timeline.cover(Stretch(time, min(time + data.slot_seconds, data.period.end)))
        if samples[PEOPLE].time != time:
            return  # a slow camera's last frame still stands
        self._fill_in_densities(slot)
        *_, frames, total, low, high = zip(
            *(samples.get(key, UNMEASURED) for key in self._keys), strict=True
        )
        data.add(time, Bucket.of_slot(time, *np.array([frames, total, low, high], float)))
        data.frames += samples[PEOPLE].frames
        # Every frame with a line stores FOLLOWED, but only a tracked one stores crossings.
        data.untracked_frames += max(
            (
                samples.get((FOLLOWED, line), UNMEASURED).frames
                - samples.get((LINE_IN.kind, line), UNMEASURED).frames
                for line in data.lines
            ),
            default=0,
        )

    def _fill_in_densities(self, slot: Slot) -> None:
        """Gives zones a density where none is stored: the floor may have been measured since."""
        for name, area in self._areas.items():
            people = slot.samples.get((ZONE_COUNT.kind, name))
            if people and (ZONE_PER_M2.kind, name) not in slot.samples:
                self._used_present_areas = True
                slot.samples[ZONE_PER_M2.kind, name] = people._replace(
                    total=people.total / area, low=people.low / area, high=people.high / area
                )

    def _notes(self) -> Iterator[str]:
        data = self._data
        if data.alerts.totals:
            yield "Thresholds are those that are set now, and any other that raised an alert."
        if self._used_present_areas:
            yield "Some densities are worked out from the areas that the zones have now."
        if data.slot_seconds == HOUR:
            yield "This period is read by the hour, so a gap of less than an hour may not show."
            if minutes := self._scale.at(data.period.start).minute:
                yield f"Its hours and days begin {minutes} minutes after the clock's."
