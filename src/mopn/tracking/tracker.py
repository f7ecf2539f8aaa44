"""Follows the peaks of the density from key frame to key frame. Lengths are in working pixels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from mopn.arrays import Array, DensityMap, Points, size_of
from mopn.counting.heads import local_maxima
from mopn.counting.result import Result
from mopn.counting.snapshot import Snapshot
from mopn.tracking.settings import TRACKING
from mopn.tracking.tracks import Tracks


class Detections(NamedTuple):
    """The peaks of one key frame's density."""

    places: Points
    people: Array
    flow: Points | None  # how far each has come since the key frame before; None if not known


class Matches(NamedTuple):
    """Pairs of a track and the detection that continues it, as row numbers."""

    tracks: Array
    detections: Array


def _find_peaks(density: DensityMap, stride: float) -> tuple[Points, Array]:
    """Return each peak's place, and the people nearest to it. A cell is `stride` pixels wide."""
    window = round(TRACKING.peak_spacing_px / stride) | 1
    is_peak = local_maxima(density, window, TRACKING.min_peak_density * stride**2)
    if not is_peak.any():
        return np.empty((0, 2)), np.empty(0)
    distances, labels = cv2.distanceTransformWithLabels((~is_peak).view(np.uint8), cv2.DIST_L2, 3)
    cells = np.flatnonzero(distances <= TRACKING.peak_radius_px / stride)
    peak_of_cell = labels.flat[cells] - 1
    people = np.bincount(peak_of_cell, density.flat[cells])
    # Squared, so that a peak's centre stays near its top and ignores its neighbours' slopes.
    weights = density.flat[cells].astype(float) ** 2
    y, x = divmod(cells, density.shape[1])
    moments = np.column_stack([np.bincount(peak_of_cell, weights * axis) for axis in (x, y)])
    kept = people >= TRACKING.min_people
    centres = moments[kept] / np.bincount(peak_of_cell, weights)[kept, None]
    return (centres + 0.5) * stride, people[kept]


def _trace_flow(results: Sequence[Result], heads: Points) -> Points | None:
    """Return how far each head has come over these frames, or None if one has no flow."""
    working_size = results[-1].working_size
    chests = heads + np.array([0, TRACKING.chest_offset_px])
    displacements = np.zeros_like(heads)
    for result in reversed(results):
        if result.flow is None:
            return None
        grid = np.array(size_of(result.flow))
        cells = (chests - displacements) * grid / working_size
        x, y = np.clip(cells.astype(int), 0, grid - 1).T
        displacements += result.flow[y, x] * np.divide(working_size, result.size)
    return displacements


def _detect(results: Sequence[Result]) -> Detections:
    """Find the peaks in the last of `results`, which are the frames since the last key frame."""
    density = results[-1].density
    places, people = _find_peaks(density, results[-1].working_size[0] / density.shape[1])
    return Detections(places, people, _trace_flow(results, places))


def _assign_greedily(candidates: Matches, costs: Array) -> Matches:
    """Take the cheapest pairs first, and each track and each detection once."""
    detection_of: dict[int, int] = {}
    taken = set()
    order = costs.argsort(kind="stable")
    for track, detection in zip(*(rows[order].tolist() for rows in candidates), strict=True):
        if track not in detection_of and detection not in taken:
            detection_of[track] = detection
            taken.add(detection)
    return Matches(np.fromiter(detection_of, int), np.fromiter(detection_of.values(), int))


def _match(tracks: Tracks, detections: Detections, seconds: float) -> Matches:
    """Pair each track with a detection within a gate around its predicted place."""
    elapsed = tracks.hidden_seconds + seconds
    predicted = tracks.places + tracks.velocities * elapsed[:, None]
    speeds = np.hypot(*tracks.velocities.T)
    gate_growth = TRACKING.gate_px_per_second + TRACKING.gate_per_px_moved * speeds
    gates = TRACKING.gate_px + gate_growth * elapsed
    # Twice the gate, because the flow may yet bring a detection within it.
    tree = shapely.STRtree(shapely.points(detections.places))
    track, detection = tree.query(shapely.points(predicted), "dwithin", 2 * gates)
    errors = detections.places[detection] - predicted[track]
    if detections.flow is not None:
        unpredicted_flow = detections.flow[detection] - tracks.velocities[track] * seconds
        errors -= TRACKING.flow_weight * unpredicted_flow
    costs = np.hypot(*errors.T) + TRACKING.hidden_cost_px_per_second * tracks.hidden_seconds[track]
    in_gate = costs <= gates[track]
    return _assign_greedily(Matches(track[in_gate], detection[in_gate]), costs[in_gate])


def _continue(before: Tracks, detections: Detections, rows: Array, seconds: float) -> Tracks:
    """Move each of the tracks `before` to its detection, which `rows` gives."""
    elapsed = before.hidden_seconds + seconds

    def weight_of_news(smoothing_seconds: float) -> Array:
        remembered = np.minimum(before.ages + TRACKING.first_sighting_seconds, smoothing_seconds)
        return elapsed / (elapsed + remembered)

    places = detections.places[rows]
    velocities = (places - before.places) / elapsed[:, None]
    flow = velocities * seconds if detections.flow is None else detections.flow[rows]
    velocity_weight = weight_of_news(TRACKING.velocity_smoothing_seconds)[:, None]
    people_weight = weight_of_news(TRACKING.people_smoothing_seconds)
    return Tracks(
        ids=before.ids,
        places=places,
        velocities=before.velocities + (velocities - before.velocities) * velocity_weight,
        flow_displacements=before.flow_displacements + flow,
        people=before.people + (detections.people[rows] - before.people) * people_weight,
        ages=before.ages + elapsed,
        hidden_seconds=np.zeros(len(rows)),
    )


def _keep_hidden(unmatched: Tracks, seconds: float) -> Tracks:
    """Keep the tracks that were not found, where they were last seen, until their time is up."""
    hidden = replace(unmatched, hidden_seconds=unmatched.hidden_seconds + seconds)
    return hidden.select(hidden.hidden_seconds <= TRACKING.max_hidden_seconds)


def _other_rows(count: int, rows: Array) -> Array:
    return np.delete(np.arange(count), rows)


class Tracker:
    """Keeps one stream's `tracks`, in working pixels."""

    def __init__(self) -> None:
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """End every track."""
        self.tracks = Tracks.empty()
        self._since_key_frame: list[Result] = []
        self._seconds_since_key_frame = 0.0

    def rescale(self, factors: Array) -> None:
        """Convert the tracks to a working size that is larger by `factors`, in x and in y."""
        self.tracks = self.tracks.scaled(factors)

    def add(self, result: Result, seconds: float) -> None:
        """Take the next frame, `seconds` after the last.

        Only a key frame moves the tracks: the peaks of a propagated density show nothing new, and
        lag behind their people. The other frames give their flow.
        """
        # Without its picture, which would be compressed for as long as anyone holds it.
        self._since_key_frame.append(replace(result, snapshot=Snapshot()))
        self._seconds_since_key_frame += seconds
        if result.is_key:
            self._step(_detect(self._since_key_frame), self._seconds_since_key_frame)
            self._since_key_frame = []
            self._seconds_since_key_frame = 0.0

    def _step(self, detections: Detections, seconds: float) -> None:
        """Continue the matched tracks, begin one for each other detection, and hide the rest."""
        before = self.tracks
        matches = _match(before, detections, seconds)
        continued = _continue(
            before.select(matches.tracks), detections, matches.detections, seconds
        )
        new_rows = _other_rows(len(detections.places), matches.detections)
        begun = self._begin(detections, new_rows, seconds)
        hidden = _keep_hidden(before.select(_other_rows(len(before), matches.tracks)), seconds)
        # Tracks in sight keep their detections' order, which decides between matches of equal cost.
        order = np.concatenate([matches.detections, new_rows]).argsort()
        self.tracks = continued.joined(begun).select(order).joined(hidden)

    def _begin(self, detections: Detections, rows: Array, seconds: float) -> Tracks:
        """Make a track, with the next id, of each detection in `rows`."""
        places = detections.places[rows]
        flow = np.zeros_like(places) if detections.flow is None else detections.flow[rows]
        ids = self._next_id + np.arange(len(rows))
        self._next_id += len(rows)
        return Tracks(
            ids=ids,
            places=places,
            velocities=flow / seconds,
            flow_displacements=np.zeros_like(places),
            people=detections.people[rows],
            ages=np.zeros(len(rows)),
            hidden_seconds=np.zeros(len(rows)),
        )
