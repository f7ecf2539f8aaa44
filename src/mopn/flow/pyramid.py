"""Optical flow at each level of a three-level image pyramid."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mopn.arrays import Array, FlowField, GreyPicture, Size
from mopn.flow.estimator import FlowMethod, dis
from mopn.flow.warp import warp
from mopn.model.spec import ModelSpec
from mopn.video.frame import Frame, resize

MISMATCH_UNIT = 16  # the difference in grey that a network sees as a mismatch of 1

# A motion decoder's input at one warp level, float32 (3, rows, columns): the flow's x and y in
# cells, and the mismatch that the flow leaves.
MotionInput = Array


@dataclass(frozen=True)
class PyramidLevel:
    """One level of a frame's pyramid, with the flow back to an earlier frame."""

    image: GreyPicture
    earlier: GreyPicture
    flow: FlowField  # backward, in this level's pixels

    @cached_property
    def warped(self) -> GreyPicture:
        """The earlier image, warped onto the current one."""
        return warp(self.earlier, self.flow)

    @cached_property
    def mismatch(self) -> GreyPicture:
        """The photometric error: the difference in grey that the flow does not explain."""
        return cv2.absdiff(self.image, self.warped)

    def then(self, step: "PyramidLevel") -> "PyramidLevel":
        """Composes this flow with the next step's. Two short steps are truer than one long one."""
        return PyramidLevel(step.image, self.earlier, step.flow + warp(self.flow, step.flow))

    def motion_input(self, cells: Size, steps: int) -> MotionInput:
        """Resamples the flow and its mismatch onto a warp level's grid.

        The mismatch is divided by `steps`: it grows with each, and the network learned that of one.
        """
        flow = cv2.resize(self.flow, cells, interpolation=cv2.INTER_AREA)
        mismatch = cv2.resize(self.mismatch, cells, interpolation=cv2.INTER_AREA)
        cells_per_pixel = cells[0] / self.image.shape[1]
        planes = [
            flow[..., 0] * cells_per_pixel,
            flow[..., 1] * cells_per_pixel,
            mismatch / (MISMATCH_UNIT * steps),
        ]
        return np.stack(planes, dtype=np.float32)


def _reduced(size: Size, stride: int) -> Size:
    return max(1, size[0] // stride), max(1, size[1] // stride)


class FlowPyramid:
    """Estimates the flow from frame to frame of one sequence. Levels are listed coarsest first."""

    def __init__(self, spec: ModelSpec, method: FlowMethod = dis):
        self._flow_strides = spec.flow_strides
        self._warp_strides = spec.architecture.warp_strides
        self._estimators = [method(level) for level in range(len(spec.flow_strides))]
        self._images: list[GreyPicture] = []  # of the newest frame
        self._working_size: Size = (0, 0)

    def restart(self, frame: Frame, working_size: Size) -> None:
        """Makes this frame the one that the next is compared with."""
        *coarser, finest = (_reduced(working_size, stride) for stride in self._flow_strides)
        self._working_size = working_size
        self._images = [frame.grey(finest)]
        for size in reversed(coarser):
            self._images.insert(0, resize(self._images[0], size))

    def advance(self, frame: Frame, working_size: Size) -> list[PyramidLevel] | None:
        """Estimates the flow back to the last frame. None if that had another working size."""
        earlier_images = self._images
        is_comparable = working_size == self._working_size
        self.restart(frame, working_size)
        if not is_comparable:
            return None
        return [
            PyramidLevel(image, earlier, estimate(image, earlier))
            for image, earlier, estimate in zip(
                self._images, earlier_images, self._estimators, strict=True
            )
        ]

    def motion_inputs(self, levels: list[PyramidLevel], steps: int = 1) -> list[MotionInput]:
        """Gives the motion decoder's input for each warp level, from flow over `steps` frames."""
        finest_levels = levels[len(levels) - len(self._warp_strides) :]
        return [
            level.motion_input(_reduced(self._working_size, stride), steps)
            for level, stride in zip(finest_levels, self._warp_strides, strict=True)
        ]
