"""Pasting cut-out people into shots.

Without it the network learns the shortcut "this kind of place is empty", and misses lone walkers
on a lawn. Pasted people also move against their background, as moved stills do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Picture, Points, as_points, size_of
from mopn.training.data.cutouts import Cutout
from mopn.training.data.hard_negatives import scrap, street_furniture
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, Shot, View, log_uniform, placed
from mopn.training.data.store import FrameStore
from mopn.video.frame import resize

STATURES = (26, 300)  # pixels
SCRAP_CHANCE, FURNITURE_CHANCE = 0.1, 0.25


def _varied(thing: Cutout, rng: Rng, stature: float, tilt: float) -> Cutout:
    """At another size, lean and exposure. `tilt` runs from a level view (0) to a steep one (1)."""
    size = np.array(size_of(thing.picture))
    breadth = rng.uniform(0.9, 1.25) * (1 + 0.35 * tilt)
    width, height = np.maximum(size * stature / size[1] * (breadth, 1), 4).astype(int)
    picture = cv2.convertScaleAbs(
        resize(thing.picture, (width, height)), alpha=log_uniform(rng, 0.45, 1.4)
    )
    opacity = resize(thing.opacity, (width, height))
    lean, narrowing = rng.normal(0, 0.03 + 0.07 * tilt) * height, 0.12 * tilt * width
    corners = as_points([(0, 0), (width, 0), (width, height), (0, height)])
    seen = corners + as_points([(lean, 0), (lean, 0), (-narrowing, 0), (narrowing, 0)])
    seen[:, 0] *= rng.choice([-1, 1])
    seen -= seen.min(axis=0)
    view, extent = cv2.getPerspectiveTransform(corners, seen), (int(seen[:, 0].max()) + 1, height)
    head = thing.head * (width, height) / size
    return Cutout(
        cv2.warpPerspective(picture, view, extent, borderMode=cv2.BORDER_REPLICATE),
        cv2.warpPerspective(opacity, view, extent),
        cv2.perspectiveTransform(head[None], view)[0] if len(head) else head,
    )


def _blended_in(thing: Cutout, rng: Rng, ground: Picture) -> Cutout:
    """Real people share their scene's light and focus, and counters and benches hide their legs."""
    haze = 0.45 * rng.random() ** 2
    tint = np.full_like(thing.picture, cv2.mean(ground)[:3])
    picture, opacity = cv2.addWeighted(thing.picture, 1 - haze, tint, haze, 0), thing.opacity
    if rng.random() < 0.4:
        blur = rng.uniform(0.5, 1.1)
        picture, opacity = (cv2.GaussianBlur(part, (0, 0), blur) for part in (picture, opacity))
    seen = round(len(picture) * rng.uniform(0.25, 0.6)) + 1 if rng.random() < 0.2 else None
    return Cutout(picture[:seen], opacity[:seen], thing.head)


def _paste(view: View, person: Cutout, corner: Points, height_px: float) -> View:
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
    heads, heights_px = view.labels()
    x, y = heads.astype(int).T
    is_seen = cover[y, x] < 0.7
    return placed(
        view.picture,
        np.vstack([heads[is_seen], person.head + corner]),
        np.append(heights_px[is_seen], [height_px] * len(person.head)),
        view.ignored,
    )


@dataclass(frozen=True)
class CopyPaste:
    """Shots from `scenes`, to `chance` of which people are added."""

    scenes: Pool
    people: Sequence[Cutout]
    chance: float
    most: int  # people in a crop, at the smallest stature
    statures: tuple[float, float] = STATURES

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        shot = self.scenes.draw(rng, store, side, length)
        if not self.people or rng.random() >= self.chance:
            return shot
        usual, tilt = log_uniform(rng, *self.statures), rng.random() ** 2
        number = 1 + int(rng.random() * (2 + self.most * (STATURES[0] / usual) ** 0.9))
        heads = rng.uniform(-0.05, (1.05, 0.95 - 0.3 * usual / side), (number, 2)) * side
        for walker in range(1, number):  # people walk in groups
            if rng.random() < 0.4:
                heads[walker] = heads[walker - 1] + rng.normal(0, (0.3, 0.02 + 0.2 * tilt)) * usual
        pace = log_uniform(rng, 0.01, 0.4) * usual  # pixels a frame
        for head in heads[heads[:, 1].argsort()]:
            thing, stature = self._choose(rng, usual * rng.uniform(0.8, 1.2))
            thing = _varied(thing, rng, stature, tilt)
            velocity = rng.normal(0, (pace, pace / 2)) * len(thing.head)  # decoys stand still
            corners = head + np.outer(np.arange(length) - (length - 1) / 2, velocity)
            corners -= np.array(size_of(thing.picture)) * (0.5, 0.1)
            x, y = np.clip(head, 0, side - 16).astype(int)
            thing = _blended_in(thing, rng, shot[0].picture[y : y + 32, x : x + 16])
            shot = [
                _paste(view, thing, corner, stature)
                for view, corner in zip(shot, corners.round().astype(int), strict=True)
            ]
        return shot

    def _choose(self, rng: Rng, stature: float) -> tuple[Cutout, float]:
        candidates = [self.people[number] for number in rng.integers(len(self.people), size=4)]
        # A small cut-out, much enlarged, is a smear.
        person = max(candidates, key=lambda each: min(1.3 * len(each.picture), stature))
        luck = rng.random()
        if luck < FURNITURE_CHANCE:
            return street_furniture(rng), stature * log_uniform(rng, 0.3, 1.5)
        if luck < FURNITURE_CHANCE + SCRAP_CHANCE:
            return scrap(person, rng), stature * rng.uniform(0.15, 0.5)
        return person, stature
