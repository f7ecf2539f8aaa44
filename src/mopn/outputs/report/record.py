"""What a report keeps of a run. It does not grow with the run's length."""

from typing import NamedTuple

import cv2
import numpy as np

from mopn.arrays import size_of
from mopn.outputs.report.timeline import Timeline
from mopn.scene.readings import Event, Reading
from mopn.video.frame import Frame

CHART_POINTS, INTERVALS = 1500, 48
PEAKS, PEAK_SEPARATION = 3, 10.0  # of the whole picture; seconds, or images, between two
PICTURED_ZONES = 9
MOST_ALERTS = 1000


class Peak(NamedTuple):
    people: float
    frame: Frame
    reading: Reading


def moment_of(frame: Frame) -> float:
    return frame.index if frame.time is None else frame.time


class Record:
    def __init__(self, first: Frame, reading: Reading):
        self.first, self.last = first, first
        self.zones, self.lines = list(reading.zones), list(reading.lines)
        self.frames = self.unfollowed = self.alerts_started = 0
        self.counts, self.flows = Timeline(CHART_POINTS), Timeline(INTERVALS)
        self.heat = np.zeros(reading.result.density.shape)
        self.peaks: list[Peak] = []
        self.zone_peaks: dict[str, Peak] = {}
        self.alerts: list[Event] = []  # their ends, which also say when they began
        self.totals = np.zeros((len(self.lines), 2), int)

    def add(self, frame: Frame, reading: Reading) -> None:
        result, moment, self.last = reading.result, moment_of(frame), frame
        self.frames += 1
        self.counts.add(
            moment, np.array([result.count, *(each.count for each in reading.zones.values())])
        )
        if None in reading.lines.values():
            self.unfollowed += 1
        elif self.lines:
            before, self.totals = self.totals, np.array(list(reading.lines.values()))
            self.flows.add(moment, self.totals - before)
        density = result.density
        if density.shape != self.heat.shape:
            resized = cv2.resize(density, size_of(self.heat), interpolation=cv2.INTER_AREA)
            density = resized * density.size / resized.size
        self.heat += density
        self._add_peak(Peak(result.count, frame, reading))
        for name in self.zones[:PICTURED_ZONES]:
            people = reading.zones[name].count
            if name not in self.zone_peaks or people > self.zone_peaks[name].people:
                self.zone_peaks[name] = Peak(people, frame, reading)

    def _add_peak(self, new: Peak) -> None:
        near = [
            each
            for each in self.peaks
            if moment_of(new.frame) - moment_of(each.frame) < PEAK_SEPARATION
        ]
        if all(new.people > each.people for each in near):
            others = [each for each in self.peaks if not any(each is other for other in near)]
            self.peaks = sorted([*others, new], key=lambda each: -each.people)[:PEAKS]

    def announce(self, event: Event) -> None:
        self.alerts_started += event.event == "start"
        if event.event == "end" and len(self.alerts) < MOST_ALERTS:
            self.alerts.append(event)
