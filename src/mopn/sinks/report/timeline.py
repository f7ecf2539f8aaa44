"""Keeps values over time in bounded memory: as a run grows, neighbouring buckets merge."""

from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from mopn.arrays import Array

FIRST_WIDTH = 0.04  # seconds
WIDENINGS = (5, 5, 5, 2, 3, 2, 5, 3, 2, 2)  # factors through round figures to an hour; then 2
TOLERANCE = 1e-6  # of a width, so that a time on a boundary falls into the bucket that it begins


@dataclass(frozen=True)
class Bucket:
    """The sum and the range of some values, over a stretch of time."""

    frames: int | Array  # for all the values, or for each
    total: Array
    low: Array  # NaN where there was no frame
    high: Array

    @classmethod
    def of_frame(cls, values: Array) -> "Bucket":
        return cls(frames=1, total=values, low=values, high=values)

    @classmethod
    def of_outage(cls, values: int) -> "Bucket":
        """A stretch without a frame, for so many values."""
        unknown = np.full(values, np.nan)
        return cls(frames=0, total=np.zeros(values), low=unknown, high=unknown)

    def merged(self, other: "Bucket") -> "Bucket":
        return Bucket(
            frames=self.frames + other.frames,
            total=self.total + other.total,
            low=np.fmin(self.low, other.low),
            high=np.fmax(self.high, other.high),
        )


class Timeline:
    """At most `max_buckets` buckets. Number n of `buckets` begins at n times `width` seconds."""

    def __init__(self, max_buckets: int):
        self.width = FIRST_WIDTH
        self.buckets: dict[int, Bucket] = {}
        self._max_buckets = max_buckets
        self._widenings = chain(WIDENINGS, repeat(2))

    def add(self, time: float, values: Array) -> None:
        """Add one frame's values. Times must not go back."""
        self.merge(time, Bucket.of_frame(values))

    def merge(self, time: float, bucket: Bucket) -> None:
        """Add the values of several frames."""
        while self.buckets and self._number_at(time) >= self._first_number + self._max_buckets:
            self._widen()
        self._put(self._number_at(time), bucket)

    @property
    def _first_number(self) -> int:
        return next(iter(self.buckets))

    def _number_at(self, time: float) -> int:
        return int(time / self.width + TOLERANCE)

    def _widen(self) -> None:
        factor = next(self._widenings)
        self.width = round(self.width * factor, 2)
        narrow = self.buckets
        self.buckets = {}
        for number, bucket in narrow.items():
            self._put(number // factor, bucket)

    def _put(self, number: int, bucket: Bucket) -> None:
        earlier = self.buckets.get(number)
        self.buckets[number] = earlier.merged(bucket) if earlier else bucket
