"""Following the peaks of the density for a few seconds each. Lengths are in working pixels.

A peak carries the density around it, so in a thick crowd one walker may stand for several people.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from mopn.arrays import Map, Points, size_of
from mopn.counting.heads import local_maxima
from mopn.counting.result import Result

APART, GATHER = 8.0, 16.0  # the least distance between peaks; the reach of each
LOWEST_PEAK = 3e-4  # people a pixel
LEAST_PEOPLE = 0.15
BELOW_HEAD = 8.0  # flow is truer on the chest than on the head, around which is background
# How far from its prediction a walker may be found: at once, more each second, and more for each
# pixel that it was expected to move. Someone who stands still is looked for only nearby.
GATE, WANDER, SWERVE = 9.0, 30.0, 1.1
DOUBT = 2.0  # added to the miss for each second that a walker has been hidden
FLOW_TRUST = 0.6
COAST_SECONDS = 2.0  # someone who is hidden for longer is forgotten
VELOCITY_SECONDS, PEOPLE_SECONDS = 0.5, 1.0  # over which each is smoothed


class Tracks(NamedTuple):
    places: Points
    velocities: Points
    drifts: Points  # how far the flow alone has carried each
    people: Map
    ages: Map  # seconds
    unseen: Map  # seconds since the last peak
    earlier: Map  # each one's row in the step before, or -1

    @classmethod
    def new(cls, places: Points, people: Map, velocities: Points) -> "Tracks":
        zeros = np.zeros(len(places))
        return cls(
            places,
            velocities,
            np.zeros_like(places),
            people,
            zeros,
            zeros,
            np.full(len(places), -1),
        )


NOBODY = Tracks.new(np.empty((0, 2)), np.empty(0), np.empty((0, 2)))


def peaks(density: Map, stride: float) -> tuple[Points, Map]:
    """Their places, and the people nearest to each."""
    tops = local_maxima(density, round(APART / stride) | 1, LOWEST_PEAK * stride**2)
    if not tops.any():
        return NOBODY.places, NOBODY.people
    distances, owners = cv2.distanceTransformWithLabels((~tops).view(np.uint8), cv2.DIST_L2, 3)
    near = np.flatnonzero(distances <= GATHER / stride)
    owner, mass, (y, x) = owners.flat[near] - 1, density.flat[near], divmod(near, density.shape[1])
    people, pull = np.bincount(owner, mass), mass.astype(float) ** 2
    places = np.column_stack([np.bincount(owner, pull * side) for side in (x, y)])
    real = people >= LEAST_PEOPLE
    return (places[real] / np.bincount(owner, pull)[real, None] + 0.5) * stride, people[real]


def _moved(results: Sequence[Result], places: Points) -> Points | None:
    """How far the picture at each place has come over these frames."""
    chests, way = places + np.array([0, BELOW_HEAD]), np.zeros_like(places)
    for result in reversed(results):
        if result.flow is None:
            return None
        grid = np.array(size_of(result.flow))
        cells = (chests - way) * grid / result.working_size
        x, y = np.clip(cells.astype(int), 0, grid - 1).T
        way += result.flow[y, x] * np.divide(result.working_size, result.size)
    return way


def _pair(old: Map, new: Map, costs: Map) -> tuple[Map, Map]:
    """The cheapest pairs first, each walker and each peak once."""
    pairs: dict[int, int] = {}
    taken = set()
    order = costs.argsort(kind="stable")
    for walker, peak in zip(old[order].tolist(), new[order].tolist(), strict=True):
        if walker not in pairs and peak not in taken:
            pairs[walker] = peak
            taken.add(peak)
    return np.fromiter(pairs, int), np.fromiter(pairs.values(), int)


def step(before: Tracks, results: Sequence[Result], seconds: float) -> Tracks:
    """Over the frames since the last step. `before.places` are where each was last seen."""
    result = results[-1]
    places, people = peaks(result.density, result.working_size[0] / result.density.shape[1])
    flow = _moved(results, places)
    fresh = Tracks.new(places, people, np.zeros_like(places) if flow is None else flow / seconds)
    elapsed = before.unseen + seconds
    expected = before.places + before.velocities * elapsed[:, None]
    gates = GATE + (WANDER + SWERVE * np.hypot(*before.velocities.T)) * elapsed
    tree = shapely.STRtree(shapely.points(places))
    old, new = tree.query(shapely.points(expected), "dwithin", 2 * gates)
    misses = places[new] - expected[old]
    if flow is not None:
        misses -= FLOW_TRUST * (flow[new] - before.velocities[old] * seconds)
    costs = np.hypot(*misses.T) + DOUBT * before.unseen[old]
    close = costs <= gates[old]
    old, new = _pair(old[close], new[close], costs[close])

    def smoothed(past: Map, present: Map, over: float) -> Map:
        weight = elapsed[old] / (elapsed[old] + np.minimum(before.ages[old] + 0.1, over))
        return past + ((present - past).T * weight).T

    velocities, drifts, earlier = fresh.velocities, fresh.drifts, fresh.earlier
    people, ages = people.copy(), fresh.ages.copy()
    seen_velocity = (places[new] - before.places[old]) / elapsed[old, None]
    velocities[new] = smoothed(before.velocities[old], seen_velocity, VELOCITY_SECONDS)
    people[new] = smoothed(before.people[old], people[new], PEOPLE_SECONDS)
    ages[new], earlier[new] = before.ages[old] + elapsed[old], old
    drifts[new] = before.drifts[old] + (seen_velocity * seconds if flow is None else flow[new])
    hidden = elapsed <= COAST_SECONDS
    hidden[old] = False
    seen = Tracks(places, velocities, drifts, people, ages, fresh.unseen, earlier)
    waiting = before._replace(unseen=elapsed, earlier=np.arange(len(elapsed)))
    return Tracks(
        *(np.concatenate([now, then[hidden]]) for now, then in zip(seen, waiting, strict=True))
    )
