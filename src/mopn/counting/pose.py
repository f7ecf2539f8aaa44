"""Turning and stretching a frame, so that its people stand upright and have their true shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mopn.arrays import Array, DensityMap, FlowField, Points, Size
from mopn.counting.derived import DerivedFrame
from mopn.model.spec import PoseSearch
from mopn.video.frame import Frame

MIN_PEOPLE = 0.5  # fewer say nothing about the pose
WIDENING_STEP = math.sqrt(2)  # a widening is a power of this, so that it holds still


class Appearance(NamedTuple):
    """How the people in a picture look, on average. See `PoseRegressors`."""

    people: float
    up_y: float
    log_aspect: float = 0

    @property
    def uprightness(self) -> float:
        """From 0 to 1."""
        return min(max(-self.up_y, 0), 1)

    @property
    def upright_people(self) -> float:
        return self.people * self.uprightness


@dataclass(frozen=True, order=True)
class Pose:
    """What is done to a frame before it is counted."""

    quarter_turns: int = 0  # anticlockwise
    widening: float = 1  # after turning

    def stretched(self, appearance: Appearance, search: PoseSearch) -> "Pose":
        """Changes the widening, if people look too narrow or too wide in this pose."""
        log_aspect = appearance.log_aspect
        if appearance.people < MIN_PEOPLE or abs(log_aspect) < math.log(search.min_squeeze):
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
        # The short side is restored, since it is the one that has lost detail.
        size = (round(width * max(self.widening, 1)), round(height / min(self.widening, 1)))
        return PosedFrame.derive(frame, size, pixels, pose=self)


UPRIGHT = Pose()
TURNS = frozenset(Pose(quarter_turns) for quarter_turns in range(4))


def better_pose(
    present: Appearance, trials: Mapping[Pose, Appearance], search: PoseSearch
) -> Pose | None:
    """Chooses the trial that finds most upright people, if it beats the present pose clearly."""
    best = max(sorted(trials), key=lambda pose: trials[pose].upright_people)
    found, before = trials[best].upright_people, present.upright_people
    if best == UPRIGHT:
        return best if found > before else None
    is_clear = found > search.min_gain * before + search.min_extra_people
    return best if is_clear and trials[best].uprightness >= search.min_uprightness else None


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
