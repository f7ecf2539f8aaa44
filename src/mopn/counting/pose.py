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

    @property
    def uprightness(self) -> float:
        """From 0 to 1."""
        return min(max(-self.up_y, 0), 1)

    @property
    def upright_people(self) -> float:
        return self.people * self.uprightness

    def certainty(self, search: PoseSearch) -> float:
        """From 0 to 1, by how many people were seen."""
        return self.people / (self.people + search.doubt_people)


@dataclass(frozen=True, order=True)
class Pose:
    """What is done to a frame before it is counted."""

    quarter_turns: int = 0  # anticlockwise
    widening: float = 1  # after turning

    def corrected(self, appearance: Appearance, search: PoseSearch) -> "Pose":
        """Gives a better pose, if enough of the people who were seen in this one call for it."""
        _, up_x, up_y, _ = appearance
        agreements = [-up_y, up_x, up_y, -up_x]  # that they are turned clockwise by 0 to 3 quarters
        turns = int(np.argmax(agreements))
        if appearance.certainty(search) * agreements[turns] < search.min_turn_agreement:
            return self  # too few, or seen from above
        if turns:
            return Pose((self.quarter_turns + turns) % 4)
        return self.stretched(appearance, search)

    def stretched(self, appearance: Appearance, search: PoseSearch) -> "Pose":
        """Changes the widening, if enough people look too narrow or too wide in this pose."""
        log_aspect = appearance.log_aspect
        if appearance.certainty(search) * abs(log_aspect) < math.log(search.min_squeeze):
            return self
        steps = round((math.log(self.widening) - log_aspect) / math.log(WIDENING_STEP))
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
