"""Pasting cut-out people into shots.

Without it the network learns the shortcut "this kind of place is empty", and misses lone walkers
on a lawn. Pasted people also move against their background, as moved stills do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Points, size_of
from mopn.labels.clips import as_points
from mopn.training.data.cutouts import Cutout
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, Shot, View, log_uniform, placed
from mopn.training.data.store import FrameStore
from mopn.video.frame import resize

STATURES = (32, 230)  # pixels
DECOY_CHANCE = 0.2


def _varied(person: Cutout, rng: Rng, stature: float) -> Cutout:
    """At another size and exposure. Some become headless scraps, so that a seam means nothing."""
    size = np.array(size_of(person.picture))
    width, height = np.maximum(size * stature / size[1] * (rng.uniform(0.85, 1.15), 1), 4).astype(
        int
    )
    picture = cv2.convertScaleAbs(
        resize(person.picture, (width, height)), alpha=log_uniform(rng, 0.6, 1.6)
    )
    opacity, head = resize(person.opacity, (width, height)), person.head * (width, height) / size
    if rng.random() < DECOY_CHANCE:
        turns = int(rng.integers(1, 4))
        picture, opacity = (np.rot90(part[height // 3 :], turns) for part in (picture, opacity))
        return Cutout(picture, opacity, as_points([]))
    if rng.random() < 0.5:
        return Cutout(picture[:, ::-1], opacity[:, ::-1], head * (-1, 1) + (width, 0))
    return Cutout(picture, opacity, head)


def _paste(view: View, person: Cutout, corner: Points) -> View:
    """Draws on the view's own picture. Heads that it hides lose their labels."""
    side, (left, top) = len(view.picture), corner
    height, width = person.opacity.shape
    there = np.s_[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    here = np.s_[max(-top, 0) : max(side - top, 0), max(-left, 0) : max(side - left, 0)]
    cover = np.zeros((side, side), np.float32)
    cover[there] = person.opacity[here] / 255
    if cover[there].size:
        view.picture[there] = cv2.blendLinear(
            person.picture[here], view.picture[there], cover[there], 1 - cover[there]
        )
    if view.heads is None:
        return view
    x, y = view.heads.astype(int).T
    return placed(view.picture, np.vstack([view.heads[cover[y, x] < 0.7], person.head + corner]))


@dataclass(frozen=True)
class Pasted:
    """Shots from `scenes`, to `chance` of which people are added."""

    scenes: Pool
    people: Sequence[Cutout]
    chance: float
    most: int  # people in a crop, at the smallest stature

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        shot = self.scenes.draw(rng, store, side, length)
        if not self.people or rng.random() >= self.chance:
            return shot
        usual = log_uniform(rng, *STATURES)
        number = 1 + int(rng.random() * self.most * (STATURES[0] / usual) ** 0.9)
        heads = rng.uniform(-0.05, (1.05, 0.95), (number, 2)) * side
        for walker in range(1, number):  # people walk in groups
            if rng.random() < 0.35:
                heads[walker] = heads[walker - 1] + rng.normal(0, (0.3, 0.12)) * usual
        pace = log_uniform(rng, 0.01, 0.4) * usual  # pixels a frame
        for head in heads[heads[:, 1].argsort()]:
            person = self.people[int(rng.integers(len(self.people)))]
            person = _varied(person, rng, usual * rng.uniform(0.85, 1.15))
            velocity = rng.normal(0, (pace, pace / 2))
            corners = head + np.outer(np.arange(length) - (length - 1) / 2, velocity)
            corners -= np.array(size_of(person.picture)) * (0.5, 0.1)
            shot = [
                _paste(view, person, corner)
                for view, corner in zip(shot, corners.round().astype(int), strict=True)
            ]
        return shot
