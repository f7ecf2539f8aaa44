"""Optical flow estimators."""

from collections.abc import Callable

import cv2

from mopn.arrays import Map

# (current, previous) grey images to the offset (x, y) at which each current pixel was before.
FlowEstimator = Callable[[Map, Map], Map]

# Makes the estimator for one level of one stream. Level 0 is the coarsest.
FlowMethod = Callable[[int], FlowEstimator]

MIN_DIS_SIDE = 32  # OpenCV's DIS crashes the process on lower images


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
