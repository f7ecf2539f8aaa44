"""Counting walkers across lines. Lengths are in working pixels."""

import numpy as np

from mopn.arrays import Map, Points
from mopn.tracking.tracker import Tracks

CLEAR = 2.0  # past the line, for a crossing to count
# Peaks in a swaying crowd swap places, and flow errors add up. So both must agree that a walker
# came this far across: little at a walking pace (a second), more than anyone sways at a shuffle.
PACES, CARRIED = (18.0, 30.0), (54.0, 10.0)
LEAST_PEOPLE = 0.3  # a fainter walker is nobody
ROUND = 0.6  # two heads that merge carry less than two people


class LineCounter:
    """For each line, how many have gone in and out. Its tables are (walker, line)."""

    def __init__(self, lines: int):
        self.totals = np.zeros((lines, 2), int)
        self._depth = self._along = self._furthest = self._drift_then = np.empty((0, lines))
        self._through = np.empty((0, lines), bool)

    def advance(self, walkers: Tracks, ends: Points) -> None:
        """`ends` is (line, end, xy), with the inside on the right as seen from the first end."""
        direction = ends[:, 1] - ends[:, 0]
        lengths = np.hypot(*direction.T)
        forward = direction / lengths[:, None]
        inward = forward[:, ::-1] * (-1, 1)
        offsets = walkers.places[:, None] - ends[:, 0]
        along, depth = (offsets * forward).sum(axis=2) / lengths, (offsets * inward).sum(axis=2)
        drift = (walkers.drifts[:, None] * inward).sum(axis=2)
        known = walkers.earlier >= 0

        def earlier(table: Map, for_the_new: Map) -> Map:
            carried = for_the_new.copy()
            carried[known] = table[walkers.earlier[known]]
            return carried

        depth_before, along_before = earlier(self._depth, depth), earlier(self._along, along)
        # The sign of `furthest` is the side that a walker last counted as being on.
        furthest = earlier(self._furthest, depth)
        through = earlier(self._through, np.zeros(depth.shape, bool))
        drift_then = earlier(self._drift_then, drift)
        passed = (depth > 0) != (depth_before > 0)
        share = depth_before[passed] / (depth_before - depth)[passed]
        met = along_before[passed] + share * (along - along_before)[passed]
        through[passed] = (met >= 0) & (met <= 1)
        over = (depth > 0) != (furthest > 0)
        arrived = over & (abs(depth) >= CLEAR)
        needed = np.interp(
            np.linalg.norm(walkers.velocities, axis=1, keepdims=True), PACES, CARRIED
        )
        came = np.minimum((drift - drift_then) * np.sign(depth), abs(depth - furthest))
        arrived &= came >= needed
        further = ~over & (abs(depth) > abs(furthest))
        people = np.where(
            walkers.people < LEAST_PEOPLE, 0, np.maximum(np.floor(walkers.people + ROUND), 1)
        )
        for column, side in enumerate((depth > 0, depth <= 0)):
            self.totals[:, column] += people.astype(int) @ (arrived & through & side)
        self._furthest = np.where(arrived | further, depth, furthest)
        self._drift_then = np.where(arrived | further, drift, drift_then)
        self._depth, self._along, self._through = depth, along, through
