"""Optical flow at each level of a three-level image pyramid."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Map, Picture, Size, pixel_places, size_of
from mopn.model.preprocessing import Preprocessing

# (current, previous) grey images to the offset (x, y) at which each current pixel was before.
FlowEstimator = Callable[[Map, Map], Map]
# Makes the estimator for one level of one stream. Level 0 is the coarsest.
FlowMethod = Callable[[int], FlowEstimator]

MIN_DIS_SIDE = 32  # OpenCV's DIS crashes the process on lower images
MISMATCH_UNIT = 16  # grey levels that the network sees as a mismatch of 1


class DisFlow:
    """OpenCV's dense inverse search. It keeps buffers: use one for each level of each stream."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()

    def __call__(self, current: Map, previous: Map) -> Map:
        height, width = current.shape
        if current.shape != self._shape:
            self._shape = current.shape
            self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._search.setFinestScale(0)  # the pyramid has already reduced the image
        below, right = max(0, MIN_DIS_SIDE - height), max(0, MIN_DIS_SIDE - width)
        current, previous = (
            cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE)
            for image in (current, previous)
        )
        return self._search.calc(current, previous, None)[:height, :width]  # type: ignore[call-overload]


def dis(_level: int) -> FlowEstimator:
    return DisFlow()


@dataclass(frozen=True)
class Level:
    """One level of the pyramid, compared with the frame before."""

    image: Map
    flow: Map  # in this level's pixels
    warped: Map  # the previous image, moved by the flow

    def on_cells(self, cells: Size) -> Map:
        """The network's input (3, height, width): flow in cells, and the mismatch it leaves."""
        flow = cv2.resize(self.flow, cells, interpolation=cv2.INTER_AREA)
        mismatch = cv2.resize(
            cv2.absdiff(self.image, self.warped), cells, interpolation=cv2.INTER_AREA
        )
        to_cells = cells[0] / self.image.shape[1]
        planes = [flow[..., 0] * to_cells, flow[..., 1] * to_cells, mismatch / MISMATCH_UNIT]
        return np.stack(planes, dtype=np.float32)


class FlowPyramid:
    """Follows one sequence of pictures, each at its working size."""

    def __init__(self, preprocessing: Preprocessing, method: FlowMethod = dis):
        self._preprocessing = preprocessing
        self._estimators = [method(level) for level in range(len(preprocessing.flow_strides))]
        self._previous: list[Map] = []
        self._size: Size = (0, 0)
        self._places: list[Map] = []

    def advance(self, picture: Picture, *, fresh: bool = False) -> list[Level] | None:
        """The levels, coarsest first. None if `fresh`, or no picture of this size came before."""
        previous, self._previous = self._previous, self._reduce(picture)
        if size_of(picture) != self._size:
            self._size, fresh = size_of(picture), True
            self._places = [pixel_places(size_of(image)) for image in self._previous]
        if fresh:
            return None
        levels = []
        for image, before, estimate, places in zip(
            self._previous, previous, self._estimators, self._places, strict=True
        ):
            flow = estimate(image, before)
            warped = cv2.remap(
                before, places + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            levels.append(Level(image, flow, warped))
        return levels

    def network_input(self, levels: list[Level]) -> list[Map]:
        return [
            level.on_cells((self._size[0] // stride, self._size[1] // stride))
            for level, stride in zip(levels, self._preprocessing.level_strides, strict=True)
        ]

    def _reduce(self, picture: Picture) -> list[Map]:
        width, height = size_of(picture)
        images = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)]
        for stride in reversed(self._preprocessing.flow_strides):
            size = (width // stride, height // stride)
            images.append(cv2.resize(images[-1], size, interpolation=cv2.INTER_AREA))
        return images[:0:-1]
