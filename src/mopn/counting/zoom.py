"""Counting a picture on tiles, upright, and at the scale that suits each part of it.

The whole picture is counted small. Then, wherever its people turn out to be small too, it is
counted again at twice the size, and so on.
"""

import math

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, Size
from mopn.counting.pose import MIN_PEOPLE, TURNS, UPRIGHT, Appearance, better_pose
from mopn.counting.tiles import Outputs, Progress, predict_tiles
from mopn.engines.base import Engine
from mopn.model.prediction import DENSITY, LOG_HEIGHT, UP_Y, USUAL_HEIGHT_PX
from mopn.model.spec import Zoom
from mopn.video.frame import Frame


def appearance_of(outputs: Outputs) -> Appearance:
    """Counts the people in a tiled network's outputs, and averages which way up they are."""
    density = outputs[DENSITY]
    people = float(density.sum())
    return Appearance(people, up_y=float((outputs[UP_Y] * density).sum() / (people + 1e-9)))


def _doubled(cells: Array) -> Array:
    return cv2.resize(cells, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)


def _nearby(density: DensityMap, zoom: Zoom) -> Array:
    """For each cell, the people around it. On a lone person's head, it is nearly 1."""
    area_cells = math.tau * zoom.neighbourhood_cells**2
    return area_cells * cv2.GaussianBlur(density, (0, 0), zoom.neighbourhood_cells)


def _with_hidden_people(density: DensityMap, zoom: Zoom) -> DensityMap:
    """Makes up for those whom a crowd hides. The denser it is, the more the network misses."""
    crowding = np.clip(_nearby(density, zoom), 1, zoom.max_crowding_people)
    return density * crowding**zoom.crowding_exponent


def _smallness(outputs: Outputs, height_px: float, if_empty: float, zoom: Zoom) -> Array:
    """For each cell, from 0 to 1: how clearly the people around it are shorter than `height_px`."""
    log_ratios = math.log(height_px / USUAL_HEIGHT_PX) - outputs[LOG_HEIGHT]
    smallness = np.clip(0.5 + log_ratios / math.log(zoom.blend_ratio), 0, 1)
    density = outputs[DENSITY]
    votes = _nearby(density * smallness, zoom) + zoom.faint_people * if_empty
    agreement = votes / (_nearby(density, zoom) + zoom.faint_people)
    return np.clip(2 * agreement - 0.5, 0, 1)  # three votes in four decide outright


class _Zoomer:
    """Counts one upright frame at ever larger sizes, and blends their densities."""

    def __init__(self, frame: Frame, engine: Engine, zoom: Zoom, on_progress: Progress):
        self._frame = frame
        self._engine = engine
        self._zoom = zoom
        self._on_progress = on_progress
        self._first_size = engine.spec.working_size(frame.size)
        self.first, _ = predict_tiles(frame.picture(self._first_size), engine)

    def density(self) -> DensityMap:
        zoom, outputs = self._zoom, self.first
        density, share = self._with_close_ups()
        sizes = self._larger_sizes()
        # Each size has four times the tiles of the one before it.
        ends = np.cumsum([0, *map(math.prod, sizes)]) / max(sum(map(math.prod, sizes)), 1)
        for number, size in enumerate(sizes):
            # Where a size is far below the picture's own, people may be too small to show at all.
            may_hide_people = size[0] <= zoom.searched_share * self._frame.size[0]
            share = _doubled(share * _smallness(outputs, zoom.min_height_px, may_hide_people, zoom))
            wanted = share > zoom.min_share
            if not wanted.any():
                break
            began, span = ends[number], ends[number + 1] - ends[number]
            outputs, is_covered = predict_tiles(
                self._frame.picture(size),
                self._engine,
                wanted,
                lambda done: self._on_progress(began + span * done),  # noqa: B023
            )
            share *= is_covered
            larger = _with_hidden_people(outputs[DENSITY], zoom)
            density = (1 - share) * _doubled(density) / 4 + share * larger
        return density

    def _with_close_ups(self) -> tuple[DensityMap, Array]:
        """Recounts at half the size any people too large for a tile.

        Gives the density, and the share of each cell's that still comes from the first size.
        """
        zoom = self._zoom
        density = _with_hidden_people(self.first[DENSITY], zoom)
        share = _smallness(self.first, zoom.max_height_px, 1, zoom)
        if share.min() > 1 - zoom.min_share:
            return density, np.ones_like(density)
        width, height = self._first_size
        halved, _ = predict_tiles(self._frame.picture((width // 2, height // 2)), self._engine)
        share = _doubled(_smallness(halved, zoom.max_height_px / 2, 1, zoom))
        return (1 - share) * _doubled(halved[DENSITY]) / 4 + share * density, share

    def _larger_sizes(self) -> list[Size]:
        sizes = []
        width, height = self._first_size
        most_width = self._zoom.max_enlargement * self._frame.size[0]
        while 2 * width <= most_width and 4 * width * height <= self._zoom.max_pixels:
            width, height = 2 * width, 2 * height
            sizes.append((width, height))
        return sizes


def count_on_tiles(frame: Frame, engine: Engine, on_progress: Progress) -> DensityMap:
    """Makes a frame's density map, on the grid of the largest size that any part needed."""
    zoom = engine.spec.scale.zoom
    if zoom is None:
        picture = frame.picture(engine.spec.working_size(frame.size))
        outputs, _ = predict_tiles(picture, engine, on_progress=on_progress)
        return outputs[DENSITY]
    search = engine.spec.scale.pose
    zoomer = _Zoomer(frame, engine, zoom, on_progress)
    present = appearance_of(zoomer.first)
    if not search or present.people < MIN_PEOPLE or present.uprightness >= search.min_uprightness:
        return zoomer.density()
    turned = {
        pose: _Zoomer(pose.of(frame), engine, zoom, on_progress) for pose in TURNS - {UPRIGHT}
    }
    trials = {pose: appearance_of(each.first) for pose, each in turned.items()}
    pose = better_pose(present, trials, search)
    return zoomer.density() if pose is None else pose.turned_back(turned[pose].density())
