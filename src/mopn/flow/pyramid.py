"""Optical flow at each level of a three-level image pyramid."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mopn.arrays import Map, Size
from mopn.flow.estimator import FlowMethod, dis
from mopn.flow.warp import warp
from mopn.model.spec import Preprocessing
from mopn.video.frame import Frame, resize

MISMATCH_UNIT = 16  # grey levels that the network sees as a mismatch of 1


@dataclass(frozen=True)
class PyramidLevel:
    """One level of the pyramid, compared with an earlier frame."""

    image: Map
    earlier: Map
    flow: Map  # in this level's pixels

    @cached_property
    def warped(self) -> Map:
        return warp(self.earlier, self.flow)

    @cached_property
    def mismatch(self) -> Map:
        return cv2.absdiff(self.image, self.warped)

    def then(self, step: "PyramidLevel") -> "PyramidLevel":
        """Over both steps. Two short steps are followed more truly than one long one."""
        return PyramidLevel(step.image, self.earlier, step.flow + warp(self.flow, step.flow))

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

    def advance(self, frame: Frame, size: Size) -> list[PyramidLevel] | None:
        """The levels, coarsest first. None if no frame of this working size came before."""
        previous, size_before = self._previous, self._size
        self.restart(frame, size)
        if size != size_before:
            return None
        return [
            PyramidLevel(image, before, estimate(image, before))
            for image, before, estimate in zip(
                self._previous, previous, self._estimators, strict=True
            )
        ]

    def network_input(self, levels: list[PyramidLevel], steps: int = 1) -> list[Map]:
        return [
            level.on_cells((self._size[0] // stride, self._size[1] // stride), steps)
            for level, stride in zip(levels, self._preprocessing.level_strides, strict=True)
        ]
