"""Reads a stretch of one camera's history, as slots, columns or a CSV.

It is read a page or a column at a time, so memory hardly grows with the stretch or the scene.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from mopn.arrays import Array
from mopn.clock import Stretch, local_time
from mopn.csv_text import as_csv, distinct, header_row
from mopn.scene.measures import LINE_OUT, ZONE_COUNT, Rollup, all_series
from mopn.server.clock import unix_time
from mopn.server.storage.history import FOLLOWED, History, Sample
from mopn.sinks.pace import PACE, Pace

DECIMALS = 3
PAGE_CELLS = 20_000  # slots times columns, that are in memory at once
OUTAGE = -1  # in place of the time of a stored slot


class Slot(NamedTuple):
    """What is known of the slot at `time`.

    Between the frames of a slow camera, it has the samples of the last one, which are of an
    earlier time. In an outage it has none.
    """

    time: int
    samples: dict[tuple[str, str], Sample]  # by kind and name


class _Column(NamedTuple):
    heading: str
    key: tuple[str, str]  # the kind and the name of its samples
    rollup: Rollup

    def value(self, time: int, sample: Sample | None) -> float | None:
        """Return the mean or the sum in the slot at `time`, or None if it is not known."""
        if sample is None:
            return None
        if self.rollup == "sum":
            return round(sample.total, DECIMALS) if sample.time == time else 0.0
        return round(sample.total / sample.frames, DECIMALS)


class Period:
    """A camera's history from `start` to `end`, in slots of `seconds` that begin at `times`.

    It ends now at the latest. Its `zones` and `lines` are those that the scene had at any time.
    """

    def __init__(self, history: History, camera: str, start: float, end: float, max_rows: int):
        self.history = history
        self.camera = camera
        self.end = end = min(end, unix_time())
        self.seconds = history.resolution_for(camera, start, end, max_rows)
        first = int(start // self.seconds) * self.seconds
        self.times = range(first, math.ceil(end) if start < end else first, self.seconds)
        self._sources = self._find_sources()
        stored = history.stored_series(camera, self._stored_for(slice(None)))
        self.zones = [name for kind, name in stored if kind == ZONE_COUNT.kind]
        self.lines = [name for kind, name in stored if kind == FOLLOWED]
        self._columns = list(self._list_columns())
        self._headings = distinct(column.heading for column in self._columns)

    def _stretches(self) -> Iterator[tuple[Stretch, int]]:
        """Yield the time that each stored slot stands for, and the slot."""
        pace = Pace[int](self.seconds)
        stored = self.history.frames_around(self.camera, self.times, PACE.neighbours + 1)
        yield from filter(None, (pace.add(slot, slot, frames) for slot, frames in stored))
        yield from pace.finish()

    def _find_sources(self) -> Array:
        """Return for each slot the time of the stored one that stands for it, or OUTAGE."""
        sources = np.full(len(self.times), OUTAGE, np.int64)
        for stretch, slot in self._stretches():
            first, last = (
                max(0, round((each - self.times.start) / self.seconds)) for each in stretch
            )
            sources[first:last] = slot
        return sources

    def _stored_for(self, slots: slice) -> range:
        """Return the stored slots that stand for some of the period's."""
        sources = self._sources[slots]
        known = sources[sources != OUTAGE]
        return range(int(known[0]), int(known[-1]) + 1, self.seconds) if known.size else range(0)

    def _list_columns(self) -> Iterator[_Column]:
        """Yield each stored series, and after the crossings how long each line was followed."""
        for series in all_series(self.zones, self.lines):
            measure, name = series
            if measure.stored:
                yield _Column(series.column, (measure.kind, name), measure.rollup)
            if measure is LINE_OUT and name == self.lines[-1]:
                for line in self.lines:
                    yield _Column(f"{line}_seconds", (FOLLOWED, line), "sum")

    def columns(self) -> Iterator[tuple[str, list[float | None]]]:
        """Yield each column's heading, and its value in each slot."""
        stored = self._stored_for(slice(None))
        sources = [each for each in enumerate(self._sources.tolist()) if each[1] != OUTAGE]
        for heading, column in zip(self._headings, self._columns, strict=True):
            samples = self.history.samples_of(self.camera, stored, *column.key)
            by_time = {sample.time: sample for sample in samples}
            values: list[float | None] = [None] * len(self.times)
            for slot, source in sources:
                values[slot] = column.value(self.times[slot], by_time.get(source))
            yield heading, values

    def pages(self) -> Iterator[list[Slot]]:
        """Yield every slot, a few at once. No read stays open in between."""
        length = max(1, PAGE_CELLS // len(self._columns))
        for first in range(0, len(self.times), length):
            page = slice(first, first + length)
            stored: dict[int, dict[tuple[str, str], Sample]] = defaultdict(dict)
            for sample in self.history.samples(self.camera, self._stored_for(page)):
                stored[sample.time][sample.kind, sample.name] = sample
            sources = self._sources[page].tolist()
            yield list(map(Slot, self.times[page], (stored[source] for source in sources)))

    def csv(self, zone: tzinfo) -> Iterator[str]:
        """Yield the CSV's text, in pieces."""
        yield as_csv([header_row(["time", *self._headings])])
        for page in self.pages():
            yield "".join(
                f"{local_time(slot.time, zone).isoformat()},{self._cells(slot)}\n" for slot in page
            )

    def _cells(self, slot: Slot) -> str:
        if not slot.samples:
            return "," * (len(self._columns) - 1)
        values = (each.value(slot.time, slot.samples.get(each.key)) for each in self._columns)
        return ",".join("" if value is None else str(value) for value in values)
