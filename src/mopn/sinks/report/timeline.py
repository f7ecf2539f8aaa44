"""Keeps values over time in bounded memory: as a run grows, neighbouring buckets merge."""

from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from mopn.arrays import Array
from mopn.clock import HOUR, Stretch
from mopn.sinks.report.scales import TOLERANCE, ElapsedTime, LocalTime

NOWHERE = Stretch(0, 0)
Key = TypeVar("Key")


@dataclass(frozen=True)
class Bucket:
    """The sums and the ranges of several series over a stretch of time, with an entry for each."""

    frames: Array
    total: Array
    low: Array  # NaN where there was no frame
    high: Array
    peak_time: Array  # when `high` was first reached

    @classmethod
    def of_frame(cls, time: float, values: Array) -> Self:
        """NaN is a value that could not be measured."""
        known = ~np.isnan(values)
        return cls.of_slot(time, known.astype(int), np.where(known, values, 0), values, values)

    @classmethod
    def of_slot(cls, time: float, frames: Array, total: Array, low: Array, high: Array) -> Self:
        return cls(frames, total, low, high, np.full(len(frames), float(time)))

    @property
    def mean(self) -> Array:
        return self.total / np.where(self.frames, self.frames, np.nan)

    def followed_by(self, later: "Bucket") -> "Bucket":
        high = np.fmax(self.high, later.high)
        return Bucket(
            frames=self.frames + later.frames,
            total=self.total + later.total,
            low=np.fmin(self.low, later.low),
            high=high,
            peak_time=np.where(high == self.high, self.peak_time, later.peak_time),
        )


def _put(buckets: dict[Key, Bucket], key: Key, bucket: Bucket) -> None:
    earlier = buckets.get(key)
    buckets[key] = earlier.followed_by(bucket) if earlier else bucket


class Timeline:
    """Buckets of one `width`, which grows to keep them to about `max_buckets`, but not past a day.

    Times must not go back. A slow camera's frame stands for more time than its own bucket, so
    `seen` has the seconds of each stretch that were counted, and an outage is what it lacks.
    """

    def __init__(self, scale: ElapsedTime, start: float, max_buckets: int):
        self.width = scale.widths[0]
        self.buckets: dict[Stretch, Bucket] = {}
        self.seen: dict[Stretch, float] = {}
        self._scale = scale
        self._start = start
        self._max_buckets = max_buckets
        self._latest = NOWHERE  # a local clock's boundaries are slow to find

    def add(self, time: float, bucket: Bucket) -> None:
        self.reach(time)
        _put(self.buckets, self._around(time), bucket)

    def cover(self, seen: Stretch) -> None:
        """Notes that a stretch was counted."""
        self.reach(seen.end)
        time = seen.start
        while time < seen.end - TOLERANCE:
            stretch = self._around(time)
            self.seen[stretch] = self.seen.get(stretch, 0) + stretch.overlap(seen)
            time = stretch.end

    def reach(self, time: float) -> None:
        """Makes room for everything up to a time."""
        self.widen_to((time - self._start) / self._max_buckets)

    def widen_to(self, least_width: float) -> None:
        widths = self._scale.widths
        if self.width < min(least_width, widths[-1]):
            self.width = next((each for each in widths if each >= least_width), widths[-1])
            self._latest = NOWHERE
            wider = {each: self._around(each.start) for each in sorted({*self.buckets, *self.seen})}
            self.buckets, self.seen = self.grouped(wider)

    def grouped(
        self, group_of: dict[Stretch, Stretch]
    ) -> tuple[dict[Stretch, Bucket], dict[Stretch, float]]:
        """Returns `buckets` and `seen` for wider stretches, given the one that each is in."""
        buckets: dict[Stretch, Bucket] = {}
        for stretch, bucket in self.buckets.items():
            _put(buckets, group_of[stretch], bucket)
        seen: dict[Stretch, float] = {}
        for stretch, seconds in self.seen.items():
            seen[group_of[stretch]] = seen.get(group_of[stretch], 0) + seconds
        return buckets, seen

    def _around(self, time: float) -> Stretch:
        if not self._latest.start <= time + TOLERANCE < self._latest.end:
            self._latest = self._scale.around(time, self.width)
        return self._latest


class Week:
    """Buckets by the local weekday, from Monday as 0, and the hour. Times must not go back."""

    def __init__(self, scale: LocalTime):
        self.buckets: dict[tuple[int, int], Bucket] = {}
        self.hours: dict[tuple[int, int], Array] = {}  # in how many each series was measured
        self._scale = scale
        self._hour = NOWHERE
        self._key = (0, 0)
        self._measured: Array = np.zeros(0, bool)  # which series have been, in this hour

    def add(self, time: float, bucket: Bucket) -> None:
        if time + TOLERANCE >= self._hour.end:
            self._hour = self._scale.around(time, HOUR)
            local = self._scale.at(time)
            self._key = (local.weekday(), local.hour)
            self._measured = np.zeros(len(bucket.frames), bool)
        is_new = (bucket.frames > 0) & ~self._measured
        self._measured |= is_new
        self.hours[self._key] = self.hours.get(self._key, 0) + is_new.astype(int)
        _put(self.buckets, self._key, bucket)
