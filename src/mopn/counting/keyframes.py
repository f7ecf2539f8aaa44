"""The network looks at key frames. Between them, the flow carries its density along."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from mopn.arrays import Map, size_of
from mopn.flow.pyramid import PyramidLevel
from mopn.flow.warp import warp
from mopn.video.frame import Frame

MAX_CARRIED_SECONDS = 0.29
MAX_SPAN_SECONDS = 0.45  # between key frames: any longer, and lines lose their walkers
# A pixel is lost if the flow leaves it this many grey levels off, or has moved it this share of the
# picture's size. A walking crowd loses about 3% of the pixels in a quarter of a second.
LOST_GREY, LOST_DISTANCE = 32, 0.06
MAX_LOST = 0.04
TO_CHEST = 3  # cells; flow is truer there than on the head, around which is background


@dataclass
class KeyframeInterval:
    """From a key frame to the newest frame."""

    key: Frame
    steps: int = 0
    levels: list[PyramidLevel] = field(default_factory=list)

    def extend(self, step: list[PyramidLevel]) -> None:
        self.levels = list(map(PyramidLevel.then, self.levels, step)) if self.steps else step
        self.steps += 1

    def can_carry_to(self, frame: Frame) -> bool:
        """Frames without times are all key frames."""
        if frame.time is None or self.key.time is None:
            return False
        age = frame.time - self.key.time
        if age > MAX_CARRIED_SECONDS or age + age / self.steps > MAX_SPAN_SECONDS:
            return False
        finest = self.levels[-1]
        reach = LOST_DISTANCE * math.sqrt(finest.image.size)
        lost = (finest.mismatch > LOST_GREY) | (cv2.magnitude(*cv2.split(finest.flow)) > reach)
        return bool(np.count_nonzero(lost) <= MAX_LOST * lost.size)


def propagate_density(density: Map, flow: Map) -> Map:
    """The same people at their new places: flow that spreads or squeezes adds and loses nobody."""
    cells = size_of(density)
    if size_of(flow) != cells:
        flow = cv2.resize(flow, cells) * (cells[0] / flow.shape[1])
    after = warp(density, np.concatenate([flow[TO_CHEST:], flow[-TO_CHEST:]]))
    return after * (density.sum() / people) if (people := after.sum()) else density.copy()
