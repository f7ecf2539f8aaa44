"""Counting a picture on tiles, upright, and at the scale that suits each part of it.

The whole picture is counted small. Then, wherever its people turn out to be small too, it is
counted again at twice the size, and so on.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, Picture, Size
from mopn.counting.tiles import Outputs, Progress, predict_tiles
from mopn.engines.base import Engine
from mopn.model.prediction import DENSITY, LOG_ASPECT, LOG_HEIGHT, UP_X, UP_Y, USUAL_HEIGHT_PX
from mopn.model.spec import Zoom
from mopn.video.frame import Frame


@dataclass(frozen=True)
class _Upright:
    """A frame, as it must be turned and stretched for its people to look as they should."""

    frame: Frame
    quarter_turns: int = 0  # anticlockwise
    widening: float = 1  # after turning

    def _unturned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.quarter_turns % 2 else size

    @property
    def size(self) -> Size:
        width, height = self._unturned(self.frame.size)
        # The short side is restored, since it is the one that has lost detail.
        return round(width * max(self.widening, 1)), round(height / min(self.widening, 1))

    def picture(self, size: Size) -> Picture:
        return np.rot90(self.frame.picture(self._unturned(size)), self.quarter_turns)

    def turned_back(self, density: DensityMap) -> DensityMap:
        return np.ascontiguousarray(np.rot90(density, -self.quarter_turns))


def _vote(outputs: Outputs, name: str, doubt_people: float) -> float:
    """Averages an output over the people, and over `doubt_people` more who say 0."""
    density = outputs[DENSITY]
    return float((outputs[name] * density).sum() / (density.sum() + doubt_people))


def _turned(view: _Upright, outputs: Outputs, zoom: Zoom) -> _Upright:
    """Turns a view, if enough of its people agree that they are not upright."""
    up_x = _vote(outputs, UP_X, zoom.doubt_people)
    up_y = _vote(outputs, UP_Y, zoom.doubt_people)
    agreements = [-up_y, up_x, up_y, -up_x]  # that they are turned clockwise by 0 to 3 quarters
    turns = int(np.argmax(agreements))
    return (
        replace(view, quarter_turns=turns) if agreements[turns] > zoom.min_turn_agreement else view
    )


def _stretched(view: _Upright, outputs: Outputs, zoom: Zoom) -> _Upright:
    """Stretches a view, if enough of its people agree that they are squeezed."""
    if abs(_vote(outputs, LOG_ASPECT, zoom.doubt_people)) < math.log(zoom.min_squeeze):
        return view
    widening = math.exp(-_vote(outputs, LOG_ASPECT, doubt_people=0))
    return replace(view, widening=min(max(widening, 1 / zoom.max_squeeze), zoom.max_squeeze))


def _doubled(cells: Array) -> Array:
    return cv2.resize(cells, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)


def _smallness(outputs: Outputs, height_px: float, if_empty: float, zoom: Zoom) -> Array:
    """For each cell, from 0 to 1: how clearly the people around it are shorter than `height_px`."""
    log_ratios = math.log(height_px / USUAL_HEIGHT_PX) - outputs[LOG_HEIGHT]
    smallness = np.clip(0.5 + log_ratios / math.log(zoom.blend_ratio), 0, 1)
    area_cells = math.tau * zoom.neighbourhood_cells**2

    def nearby(cells: Array) -> Array:
        return area_cells * cv2.GaussianBlur(cells, (0, 0), zoom.neighbourhood_cells)

    density = outputs[DENSITY]
    votes = nearby(density * smallness) + zoom.faint_people * if_empty
    agreement = votes / (nearby(density) + zoom.faint_people)
    return np.clip(2 * agreement - 0.5, 0, 1)  # three votes in four decide outright


class _Zoomer:
    """Counts one upright view at ever larger sizes, and blends their densities."""

    def __init__(self, view: _Upright, engine: Engine, zoom: Zoom, on_progress: Progress):
        self._view = view
        self._engine = engine
        self._zoom = zoom
        self._on_progress = on_progress
        self._first_size = engine.spec.working_size(view.size)
        self.first, _ = predict_tiles(view.picture(self._first_size), engine)

    def density(self) -> DensityMap:
        zoom, outputs = self._zoom, self.first
        density, share = self._with_close_ups()
        sizes = self._larger_sizes()
        # Each size has four times the tiles of the one before it.
        ends = np.cumsum([0, *map(math.prod, sizes)]) / max(sum(map(math.prod, sizes)), 1)
        for number, size in enumerate(sizes):
            # Where a size is far below the picture's own, people may be too small to show at all.
            may_hide_people = size[0] <= zoom.searched_share * self._view.size[0]
            share = _doubled(share * _smallness(outputs, zoom.min_height_px, may_hide_people, zoom))
            wanted = share > zoom.min_share
            if not wanted.any():
                break
            began, span = ends[number], ends[number + 1] - ends[number]
            outputs, is_covered = predict_tiles(
                self._view.picture(size),
                self._engine,
                wanted,
                lambda done: self._on_progress(began + span * done),  # noqa: B023
            )
            share *= is_covered
            density = (1 - share) * _doubled(density) / 4 + share * outputs[DENSITY]
        return self._view.turned_back(density)

    def _with_close_ups(self) -> tuple[DensityMap, Array]:
        """Recounts at half the size any people too large for a tile.

        Gives the density, and the share of each cell's that still comes from the first size.
        """
        zoom, density = self._zoom, self.first[DENSITY]
        share = _smallness(self.first, zoom.max_height_px, 1, zoom)
        if share.min() > 1 - zoom.min_share:
            return density, np.ones_like(density)
        width, height = self._first_size
        halved, _ = predict_tiles(self._view.picture((width // 2, height // 2)), self._engine)
        share = _doubled(_smallness(halved, zoom.max_height_px / 2, 1, zoom))
        return (1 - share) * _doubled(halved[DENSITY]) / 4 + share * density, share

    def _larger_sizes(self) -> list[Size]:
        sizes = []
        width, height = self._first_size
        most_width = self._zoom.max_enlargement * self._view.size[0]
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
    view = _Upright(frame)
    zoomer = _Zoomer(view, engine, zoom, on_progress)
    for correct in (_turned, _stretched):
        corrected = correct(view, zoomer.first, zoom)
        if corrected != view:
            view = corrected
            zoomer = _Zoomer(view, engine, zoom, on_progress)
    return zoomer.density()
