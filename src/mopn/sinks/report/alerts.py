"""A report's alerts: totals for each threshold, and a list of bounded length."""

import heapq
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mopn.clock import Stretch
from mopn.scene.readings import threshold_in_words

MAX_LISTED_ALERTS = 10_000  # a megabyte or two, and 250 pages on paper
Outcome = Literal["ended", "cut short", "still on"]


class Threshold(NamedTuple):
    """What an alert watches for. No zone is the whole picture."""

    zone: str | None
    above: float
    unit: str

    def __str__(self) -> str:
        return threshold_in_words(self.above, self.unit)


class Episode(NamedTuple):
    """One time that an alert was on, from when its threshold was first exceeded."""

    threshold: Threshold
    when: Stretch  # up to the last that is known, if it is still on
    peak: float
    outcome: Outcome


@dataclass
class ThresholdTotals:
    """All the episodes of one threshold."""

    episodes: int = 0
    seconds: float = 0
    longest: float = 0
    peak: float = 0


class Alerts:
    """Takes episodes in any order. All are in the totals, and the longest are in the list."""

    def __init__(self, thresholds: list[Threshold]):
        """`thresholds` are in the totals even if they were never passed."""
        self.totals = {threshold: ThresholdTotals() for threshold in thresholds}
        self.count = 0
        self.still_on = 0
        self._longest: list[tuple[bool, float, int, Episode]] = []  # a heap

    def add(self, episode: Episode, seconds: float) -> None:
        """`seconds` is how much of it lies in the report's period."""
        totals = self.totals.setdefault(episode.threshold, ThresholdTotals())
        totals.episodes += 1
        totals.seconds += seconds
        totals.longest = max(totals.longest, seconds)
        totals.peak = max(totals.peak, episode.peak)
        is_on = episode.outcome == "still on"
        self.count += 1
        self.still_on += is_on
        heapq.heappush(self._longest, (is_on, episode.when.length, self.count, episode))
        if len(self._longest) > MAX_LISTED_ALERTS:
            heapq.heappop(self._longest)

    def listed(self) -> list[Episode]:
        """In the order in which they began."""
        return sorted((episode for *_, episode in self._longest), key=lambda each: each.when)
