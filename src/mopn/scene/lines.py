"""Counts tracks across lines. Lengths are in working pixels."""

from dataclasses import dataclass

import numpy as np

from mopn.arrays import Array, Mask, Points
from mopn.tracking.tracks import Tracks


@dataclass(frozen=True)
class LineSettings:
    """When a track has crossed a line, and as how many people.

    Peaks in a swaying crowd swap places, and errors of the flow add up. So a track's own places and
    the flow must agree on how far it has travelled across the line. Between the slow and the fast
    speed, the travel that is needed is interpolated.
    """

    margin_px: float = 2.0
    """How far past the line a track must be."""
    slow_px_per_second: float = 18.0
    """Up to this speed, a track may only be swaying."""
    slow_travel_px: float = 54.0
    """The travel that a slow track needs: more than anyone sways. More counts it later."""
    fast_px_per_second: float = 30.0
    """From this speed, a track is walking."""
    fast_travel_px: float = 10.0
    """The travel that a walking track needs."""
    min_people: float = 0.3
    """A fainter track crosses as nobody."""
    rounding_people: float = 0.6
    """Added before rounding down. It is over a half, as two merged heads hold less than two."""


LINES = LineSettings()


class _Segments:
    """Measures points (track, 1 or line, xy) against each line, giving tables (track, line)."""

    def __init__(self, ends: Points):
        self._starts = ends[:, 0]
        directions = ends[:, 1] - ends[:, 0]
        self._lengths = np.hypot(*directions.T)
        self._forward = directions / self._lengths[:, None]
        self._inward = self._forward[:, ::-1] * (-1, 1)

    def inward(self, displacements: Array) -> Array:
        """Return the part of each displacement that leads inside."""
        return (displacements * self._inward).sum(axis=2)

    def depth(self, points: Array) -> Array:
        """Return the signed distance from the line: positive inside."""
        return self.inward(points - self._starts)

    def along(self, points: Array) -> Array:
        """Return the position along the line: 0 at its first end, and 1 at its second."""
        return ((points - self._starts) * self._forward).sum(axis=2) / self._lengths


@dataclass
class _Approaches:
    """What is remembered of each track's way towards each line.

    A track's anchor is the furthest that it has been from the line, on the side where it was last
    counted or first seen. Its travel is measured from there.
    """

    ids: Array  # (track,)
    last_places: Array  # (track, 1, xy)
    anchor_places: Array  # (track, line, xy)
    anchor_flow: Array  # (track, line, xy): the track's flow displacement at its anchor
    between_ends: Mask  # (track, line): whether it last changed sides between the line's ends

    @classmethod
    def starting_at(cls, tracks: Tracks, line_count: int) -> "_Approaches":
        return cls(
            ids=tracks.ids,
            last_places=tracks.places[:, None].copy(),
            anchor_places=tracks.places[:, None].repeat(line_count, axis=1),
            anchor_flow=tracks.flow_displacements[:, None].repeat(line_count, axis=1),
            between_ends=np.zeros((len(tracks), line_count), bool),
        )

    def of(self, tracks: Tracks) -> "_Approaches":
        """Return a row for each of `tracks`: the remembered one with its id, or else a new one."""
        found = self.starting_at(tracks, self.between_ends.shape[1])
        _, rows, remembered = np.intersect1d(
            tracks.ids, self.ids, assume_unique=True, return_indices=True
        )
        found.last_places[rows] = self.last_places[remembered]
        found.anchor_places[rows] = self.anchor_places[remembered]
        found.anchor_flow[rows] = self.anchor_flow[remembered]
        found.between_ends[rows] = self.between_ends[remembered]
        return found

    def move_to(self, places: Array, lines: _Segments) -> None:
        """Take a step, and note for each track that changes sides whether it met the segment."""
        depth_before, depth = lines.depth(self.last_places), lines.depth(places)
        along_before, along = lines.along(self.last_places), lines.along(places)
        changed = (depth > 0) != (depth_before > 0)
        share_of_step = depth_before[changed] / (depth_before - depth)[changed]
        met_at = along_before[changed] + share_of_step * (along - along_before)[changed]
        self.between_ends[changed] = (met_at >= 0) & (met_at <= 1)
        self.last_places = places.copy()

    def move_anchors(self, where: Mask, places: Array, flow: Array) -> None:
        np.copyto(self.anchor_places, places, where=where[..., None])
        np.copyto(self.anchor_flow, flow, where=where[..., None])


def _travel_needed(tracks: Tracks) -> Array:
    return np.interp(
        np.linalg.norm(tracks.velocities, axis=1, keepdims=True),
        (LINES.slow_px_per_second, LINES.fast_px_per_second),
        (LINES.slow_travel_px, LINES.fast_travel_px),
    )


def _whole_people(tracks: Tracks) -> Array:
    rounded = np.maximum(np.floor(tracks.people + LINES.rounding_people), 1)
    return np.where(tracks.people < LINES.min_people, 0, rounded).astype(int)


class LineCounter:
    """Keeps `totals`: a row for each line, of the people who have gone in and out."""

    def __init__(self, line_count: int):
        self.totals = np.zeros((line_count, 2), int)
        self._approaches = _Approaches.starting_at(Tracks.empty(), line_count)

    def rescale(self, factors: Array) -> None:
        """Convert what it remembers to a working size that is larger by `factors`."""
        self._approaches.last_places *= factors
        self._approaches.anchor_places *= factors
        self._approaches.anchor_flow *= factors

    def advance(self, tracks: Tracks, ends: Points) -> None:
        """Count the tracks that have now come far enough across a line.

        `ends` is (line, end, xy), with the inside on the right as seen from the first end.
        """
        lines = _Segments(ends)
        places = tracks.places[:, None]
        flow = tracks.flow_displacements[:, None]
        approaches = self._approaches = self._approaches.of(tracks)
        approaches.move_to(places, lines)

        depth = lines.depth(places)
        anchor_depth = lines.depth(approaches.anchor_places)
        is_inside = depth > 0
        is_across = is_inside != (anchor_depth > 0)
        flow_travel = (lines.inward(flow) - lines.inward(approaches.anchor_flow)) * np.sign(depth)
        travel = np.minimum(flow_travel, abs(depth - anchor_depth))
        arrived = is_across & (abs(depth) >= LINES.margin_px) & (travel >= _travel_needed(tracks))

        crossed = arrived & approaches.between_ends
        people = _whole_people(tracks)
        self.totals[:, 0] += people @ (crossed & is_inside)
        self.totals[:, 1] += people @ (crossed & ~is_inside)

        backed_away = ~is_across & (abs(depth) > abs(anchor_depth))
        approaches.move_anchors(arrived | backed_away, places, flow)
