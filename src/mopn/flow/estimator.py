"""Optical flow estimators."""

from collections.abc import Callable

import cv2

from mopn.arrays import FlowField, GreyPicture

# Takes the current and the previous picture. Gives backward flow: for each current pixel, the
# offset (x, y) to where it was before.
FlowEstimator = Callable[[GreyPicture, GreyPicture], FlowField]

# Makes the estimator for one pyramid level of one stream. Level 0 is the coarsest.
FlowMethod = Callable[[int], FlowEstimator]

MIN_DIS_SIDE = 32  # pixels; OpenCV's DIS crashes the process on smaller pictures


class DisFlow:
    """OpenCV's dense inverse search. It keeps buffers: use one for each level of each stream."""

    def __init__(self) -> None:
        self._shape: tuple[int, ...] = ()

    def __call__(self, current: GreyPicture, previous: GreyPicture) -> FlowField:
        height, width = current.shape
        if current.shape != self._shape:
            self._shape = current.shape
            self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._search.setFinestScale(0)  # the pyramid has already reduced the picture
        below = max(0, MIN_DIS_SIDE - height)
        right = max(0, MIN_DIS_SIDE - width)
        current, previous = (
            cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_REPLICATE)
            for picture in (current, previous)
        )
        flow = self._search.calc(current, previous, None)  # type: ignore[call-overload]
        return flow[:height, :width]


def dis(_level: int) -> FlowEstimator:
    """The default flow method: DIS at every level."""
    return DisFlow()
