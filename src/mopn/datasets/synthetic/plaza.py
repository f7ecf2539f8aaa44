"""Rendering a plaza seen by a fixed camera, crossed by a crowd that swells and thins."""

import math
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from mopn.arrays import Array, Picture, Points, Size, within
from mopn.datasets.synthetic.figures import HEAD_HEIGHT, Appearance, draw_figure
from mopn.video.writer import VideoWriter

DEMO_SEED = 0  # training draws only from other seeds
WALL_SHARE = 0.22  # of the picture's height: what is above the ground
OFF_SCREEN_SHARE = 0.5  # of the picture's width: how far a person's lap goes past each side


def _backdrop(rng: np.random.Generator, size: Size) -> Picture:
    """The empty plaza: paving in perspective, buildings with windows, uneven light and grain."""
    width, height = size
    wall_bottom = round(WALL_SHARE * height)

    def colour(darkest: float, lightest: float) -> tuple[float, ...]:
        return tuple(rng.uniform(darkest, lightest) + rng.normal(0, 10, 3))

    picture = np.empty((height, width, 3), np.uint8)
    ground = colour(110, 200)
    picture[:] = ground
    joint = tuple(0.86 * part for part in ground)
    for step in np.linspace(0, 1, rng.integers(8, 16)):
        y = round(wall_bottom + (height - wall_bottom) * step**1.6)
        cv2.line(picture, (0, y), (width, y), joint, 1, cv2.LINE_AA)
    for step in np.linspace(-0.5, 0.5, rng.integers(12, 24)):
        far, near = round(width * (0.5 + step)), round(width * (0.5 + 2.2 * step))
        cv2.line(picture, (far, wall_bottom), (near, height), joint, 1, cv2.LINE_AA)
    corners = np.sort(rng.integers(0, width, 5)).tolist()
    for left, right in zip([0, *corners], [*corners, width], strict=True):
        cv2.rectangle(picture, (left, 0), (right, wall_bottom), colour(70, 200), -1)
        glass, pitch = colour(40, 110), max(4, round(width * rng.uniform(0.04, 0.09)))
        for x in range(left + pitch // 4, right - pitch // 2, pitch):
            cv2.rectangle(
                picture, (x, wall_bottom // 4), (x + pitch // 2, wall_bottom * 3 // 4), glass, -1
            )
    light = cv2.resize(rng.uniform(0.88, 1.08, (4, 5)), size, interpolation=cv2.INTER_CUBIC)
    grain = cv2.GaussianBlur(rng.normal(0, 7, (height, width)), (0, 0), 0.8)
    return (picture * light[..., None] + grain[..., None]).clip(0, 255).astype(np.uint8)


class Plaza:
    """A synthetic scene, one for each seed. Any moment can be drawn, in any order."""

    def __init__(
        self, seed: int, size: Size = (640, 480), people: int = 48, height_share: float = 0.24
    ):
        """Place the people. `height_share` is the nearest ones' height over the picture's."""
        rng = np.random.default_rng(seed)
        self.size = size
        self._nearest_height = height_share * size[1]
        self._appearances = [Appearance.random(rng) for _ in range(people)]
        self._height_factors = rng.uniform(0.9, 1.08, people)
        self._direction = rng.choice([-1, 1], people)
        self._speed = rng.uniform(0.55, 0.9, people)  # body heights a second
        self._speed[rng.random(people) < 0.08] = 0
        # People start bunched, off screen, so that the count rises and falls.
        self._start = rng.normal(0.15, 0.2, people)
        self._depths = rng.uniform(0.04, 1, (2, people))  # where each one enters, and leaves
        self._stride_phases = rng.uniform(0, math.tau, people)
        self._backdrop = _backdrop(rng, size)

    def _feet_and_heights(self, time: float) -> tuple[Points, Array]:
        """Each person's feet and height, in pixels."""
        width, height = self.size
        lap = width * (1 + 2 * OFF_SCREEN_SHARE)
        usual_height = self._nearest_height * (0.45 + 0.55 * self._depths.mean(axis=0))
        along = (self._start + time * self._speed * usual_height / lap) % 1
        depth = self._depths[0] + along * (self._depths[1] - self._depths[0])
        x = width / 2 + self._direction * (along - 0.5) * lap
        y = height * (WALL_SHARE + (1.05 - WALL_SHARE) * depth)
        return np.column_stack([x, y]), self._nearest_height * self._height_factors * (
            0.45 + 0.55 * depth
        )

    def heads(self, time: float) -> Points:
        """The heads in the picture: the true count is their number."""
        feet, heights = self._feet_and_heights(time)
        heads = feet - np.outer(heights, [0, HEAD_HEIGHT])
        return within(heads, self.size).astype(np.float32)

    def picture(self, time: float) -> Picture:
        """Render the scene at `time`, in seconds, with near people in front of far ones."""
        picture = self._backdrop.copy()
        feet, heights = self._feet_and_heights(time)
        for person in np.argsort(feet[:, 1]):
            x, y = feet[person]
            if -heights[person] < x < self.size[0] + heights[person]:
                phase = self._stride_phases[person] + 8 * self._speed[person] * time
                approach = self._depths[1, person] - self._depths[0, person]
                facing = math.atan2(2 * approach, self._direction[person])
                draw_figure(
                    picture, self._appearances[person], (x, y), heights[person], phase, facing
                )
        return picture


def write_clip(plaza: Plaza, path: Path, frames: int, rate: float) -> list[Points]:
    """Render the plaza to a video, and return the true heads of each frame."""
    times = [index / rate for index in range(frames)]
    with closing(VideoWriter(path, plaza.size, rate)) as writer:
        for time in times:
            writer.write(plaza.picture(time), time)
    return [plaza.heads(time) for time in times]
