"""Turning and stretching a frame, so that its people stand upright and have their true shape."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mopn.arrays import Array, DensityMap, FlowField, Points, Size
from mopn.counting.derived import DerivedFrame
from mopn.model.spec import PoseSearch
from mopn.video.frame import Frame, WithGrey

WIDENING_STEP = math.sqrt(2)  # a widening is a power of this, so that it holds still


class Appearance(NamedTuple):
    """How some people look, on average. The fields are as a network's outputs of those names."""

    people: float = 0
    up_x: float = 0
    up_y: float = 0
    log_aspect: float = 0

    def joined(self, other: "Appearance") -> "Appearance":
        people = self.people + other.people
        if not people:
            return self
        means = np.average([self[1:], other[1:]], axis=0, weights=[self.people, other.people])
        return Appearance(people, *means.tolist())


@dataclass(frozen=True)
class Pose:
    """What is done to a frame before it is counted."""

    quarter_turns: int = 0  # anticlockwise
    widening: float = 1  # after turning

    def corrected(self, appearance: Appearance, search: PoseSearch) -> "Pose":
        """Gives a better pose, if enough of the people who were seen in this one call for it."""
        people, up_x, up_y, log_aspect = appearance
        certainty = people / (people + search.doubt_people)
        agreements = [-up_y, up_x, up_y, -up_x]  # that they are turned clockwise by 0 to 3 quarters
        turns = int(np.argmax(agreements))
        if certainty * agreements[turns] < search.min_turn_agreement:
            return self  # too few, or seen from above
        if turns:
            return Pose((self.quarter_turns + turns) % 4)
        if certainty * abs(log_aspect) < math.log(search.min_squeeze):
            return self
        steps = round(math.log(self.widening / math.exp(log_aspect), WIDENING_STEP))
        most_steps = round(math.log(search.max_squeeze, WIDENING_STEP))
        return replace(self, widening=WIDENING_STEP ** min(max(steps, -most_steps), most_steps))

    def turned_size(self, size: Size) -> Size:
        return (size[1], size[0]) if self.quarter_turns % 2 else size

    def turned_back(self, grid: Array) -> Array:
        return np.ascontiguousarray(np.rot90(grid, -self.quarter_turns))

    def of(self, frame: Frame) -> Frame:
        """Gives the frame in this pose."""
        if self == UPRIGHT:
            return frame

        def pixels(size: Size, grey: bool) -> Array:
            unturned = (frame.grey if grey else frame.picture)(self.turned_size(size))
            return np.ascontiguousarray(np.rot90(unturned, self.quarter_turns))

        width, height = self.turned_size(frame.size)
        return PosedFrame(
            # The short side is restored, since it is the one that has lost detail.
            size=(round(width * max(self.widening, 1)), round(height / min(self.widening, 1))),
            picture=WithGrey(partial(pixels, grey=False), partial(pixels, grey=True)),
            index=frame.index,
            time=frame.time,
            file=frame.file,
            original=frame,
            pose=self,
        )


UPRIGHT = Pose()


@dataclass(frozen=True, kw_only=True)
class PosedFrame(DerivedFrame):
    """A frame that has been turned, stretched, or both."""

    pose: Pose

    @property
    def _matrix(self) -> Array:
        """Takes a displacement in the original's pixels to one in its own."""
        turn = np.linalg.matrix_power(np.array([[0, 1], [-1, 0]]), self.pose.quarter_turns)
        return np.diag(np.divide(self.size, self.pose.turned_size(self.original.size))) @ turn

    def place(self, points: Points) -> Points:
        from_centre = points - np.divide(self.original.size, 2)
        return (from_centre @ self._matrix.T + np.divide(self.size, 2)).astype(points.dtype)

    def restore_density(self, density: DensityMap) -> DensityMap:
        return self.pose.turned_back(density)

    def restore_flow(self, flow: FlowField) -> FlowField:
        return self.pose.turned_back(flow) @ np.linalg.inv(self._matrix).T.astype(flow.dtype)
