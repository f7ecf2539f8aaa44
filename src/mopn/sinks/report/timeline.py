"""Values over time in bounded memory: as a run grows, neighbouring spans merge."""

from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from mopn.arrays import Map

FIRST_SPAN = 0.04  # seconds
GROWTH = (5, 5, 5, 2, 3, 2, 5, 3, 2, 2)  # through round figures, up to an hour; then it doubles


@dataclass
class Bucket:
    frames: int | Map  # for all the values, or for each
    total: Map
    low: Map
    high: Map

    def absorb(self, other: "Bucket") -> None:
        self.frames, self.total = self.frames + other.frames, self.total + other.total
        self.low, self.high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)


class Timeline:
    def __init__(self, most_spans: int):
        self.width = FIRST_SPAN
        self.spans: dict[int, Bucket] = {}
        self._most, self._growth = most_spans, chain(GROWTH, repeat(2))

    def add(self, moment: float, values: Map) -> None:
        self.merge(moment, Bucket(1, values, values, values))

    def merge(self, moment: float, new: Bucket) -> None:
        while (number := int(moment / self.width + 1e-6)) >= next(
            iter(self.spans), number
        ) + self._most:
            factor, narrow, self.spans = next(self._growth), self.spans, {}
            self.width = round(self.width * factor, 2)
            for old, span in narrow.items():
                self._put(old // factor, span)
        self._put(number, new)

    def _put(self, number: int, span: Bucket) -> None:
        if number in self.spans:
            self.spans[number].absorb(span)
        else:
            self.spans[number] = span
