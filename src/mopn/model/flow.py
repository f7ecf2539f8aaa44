"""Optical flow at each level of a three-level image pyramid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mopn.arrays import Map, Size, pixel_places, size_of
from mopn.model.preprocessing import Preprocessing
from mopn.video.frame import Frame, resize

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


def moved(values: Map, flow: Map) -> Map:
    """Each pixel takes the value that lies `flow` pixels away from it."""
    places = pixel_places(size_of(flow)) + flow
    return cv2.remap(values, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True)
class Level:
    """One level of the pyramid, compared with an earlier frame."""

    image: Map
    earlier: Map
    flow: Map  # in this level's pixels

    @cached_property
    def warped(self) -> Map:
        return moved(self.earlier, self.flow)

    @cached_property
    def mismatch(self) -> Map:
        return cv2.absdiff(self.image, self.warped)

    def then(self, step: "Level") -> "Level":
        """Over both steps. Two short steps are followed more truly than one long one."""
        return Level(step.image, self.earlier, step.flow + moved(self.flow, step.flow))

    def on_cells(self, cells: Size, steps: int) -> Map:
        """The network's input (3, height, width): flow in cells, and the mismatch it leaves.

        Mismatch grows with each step, and the network learned that of one.
        """
        flow = cv2.resize(self.flow, cells, interpolation=cv2.INTER_AREA)
        mismatch = cv2.resize(self.mismatch, cells, interpolation=cv2.INTER_AREA)
        to_cells = cells[0] / self.image.shape[1]
        planes = [
            flow[..., 0] * to_cells,
            flow[..., 1] * to_cells,
            mismatch / (MISMATCH_UNIT * steps),
        ]
        return np.stack(planes, dtype=np.float32)


class FlowPyramid:
    """Follows one sequence of frames."""

    def __init__(self, preprocessing: Preprocessing, method: FlowMethod = dis):
        self._preprocessing = preprocessing
        self._estimators = [method(level) for level in range(len(preprocessing.flow_strides))]
        self._previous: list[Map] = []
        self._size: Size = (0, 0)

    def restart(self, frame: Frame, size: Size) -> None:
        """From this frame, at this working size. Its levels are kept coarsest first."""
        finest, *coarser = (
            (size[0] // stride, size[1] // stride)
            for stride in reversed(self._preprocessing.flow_strides)
        )
        self._size, self._previous = size, [frame.grey(finest)]
        for smaller in coarser:
            self._previous.insert(0, resize(self._previous[0], smaller))

    def advance(self, frame: Frame, size: Size) -> list[Level] | None:
        """The levels, coarsest first. None if no frame of this working size came before."""
        previous, size_before = self._previous, self._size
        self.restart(frame, size)
        if size != size_before:
            return None
        return [
            Level(image, before, estimate(image, before))
            for image, before, estimate in zip(
                self._previous, previous, self._estimators, strict=True
            )
        ]

    def network_input(self, levels: list[Level], steps: int = 1) -> list[Map]:
        return [
            level.on_cells((self._size[0] // stride, self._size[1] // stride), steps)
            for level, stride in zip(levels, self._preprocessing.level_strides, strict=True)
        ]
