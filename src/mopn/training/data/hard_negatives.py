"""Things that are pasted like people and are not people, so that a seam alone means nothing."""

import string
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Map, Picture, as_points
from mopn.training.data.cutouts import Cutout
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, Shot, View, log_uniform
from mopn.training.data.store import FrameStore

HEIGHT, WIDTH = 160, 96


def scrap(person: Cutout, rng: Rng) -> Cutout:
    """What is below someone's chest, turned over."""
    turns, chest = int(rng.integers(1, 4)), len(person.picture) // 3
    picture, opacity = (np.rot90(part[chest:], turns) for part in (person.picture, person.opacity))
    return Cutout(np.ascontiguousarray(picture), np.ascontiguousarray(opacity), as_points([]))


def _silhouette(rng: Rng) -> Map:
    """A post, a stand with legs, or something turned on a lathe: a cone, a bin, a shrub."""
    mask, middle = np.zeros((HEIGHT, WIDTH), np.uint8), WIDTH // 2
    kind, top = rng.integers(4), int(rng.integers(8, 24))
    if kind < 2:
        fork, thickness = HEIGHT if kind else int(rng.integers(top, 90)), int(rng.integers(2, 8))
        cv2.line(mask, (middle, top), (middle, fork), 255, thickness)
        for foot in rng.integers(0, WIDTH, 0 if kind else rng.integers(2, 5)).tolist():
            cv2.line(mask, (middle, fork), (foot, HEIGHT), 255, max(2, thickness - 2))
    else:
        radii = rng.uniform(0.7, 1, rng.integers(2, 6)) * log_uniform(rng, 10, middle)
        radii *= np.linspace(rng.choice([0.05, 0.3, 1]), 1, len(radii))
        side = np.column_stack([middle + radii, np.linspace(top, HEIGHT, len(radii))])
        other_side = side[::-1] * (-1, 1) + (WIDTH, 0)
        cv2.fillPoly(mask, [np.vstack([side, other_side]).astype(np.int32)], 255)
    if kind < 2 or rng.random() < 0.3:  # a lamp, a sign, a knob or a camera on top
        across, down = (round(top * rng.uniform(0.3, 1)) for _ in range(2))
        if rng.random() < 0.5:
            cv2.ellipse(mask, (middle, top), (across, down), 0, 0, 360, 255, -1)
        else:
            cv2.rectangle(
                mask, (middle - across, top - down), (middle + across, top + down), 255, -1
            )
    return cv2.GaussianBlur(mask, (0, 0), 0.7)


def _surface(rng: Rng) -> Picture:
    bands = rng.choice([1, 1, 2, 3, 6])
    shades = np.exp(rng.uniform(np.log(15), np.log(250), (bands, 1, 1)))
    colours = shades * np.exp(rng.normal(0, rng.choice([0.05, 0.2, 0.7]), (bands, 1, 3)))
    paint = cv2.resize(colours, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    grains = round(log_uniform(rng, 2, 60))
    grain = cv2.resize(rng.normal(1, rng.uniform(0.05, 0.35), (grains, grains)), (WIDTH, HEIGHT))
    return (paint * grain[..., None]).clip(0, 255).astype(np.uint8)


def street_furniture(rng: Rng) -> Cutout:
    return Cutout(_surface(rng), _silhouette(rng), as_points([]))


CANDIDATES = 3
MOST_MARKS = 500


def _detail(shot: Shot) -> float:
    grey = cv2.pyrDown(cv2.cvtColor(shot[0].picture, cv2.COLOR_RGB2GRAY))
    return cv2.norm(cv2.Laplacian(grey, cv2.CV_16S), cv2.NORM_L1)


def _pattern(rng: Rng, background: Picture) -> Picture:
    """Over a part of the picture: straw, pebbles, lettering, or a grid like windows or seats."""
    picture, side = background.copy(), len(background)
    kind, size, tint = rng.integers(4), log_uniform(rng, 3, 22), rng.normal(0, 25, 3)
    extent = rng.uniform(0.25, 1, 2) * side
    corner, pitch = rng.uniform(0, side - extent), size * rng.uniform(1.1, 2.2, 2)
    number = min(MOST_MARKS, int(extent.prod() / pitch.prod()) + 1)
    colours = (
        rng.uniform(10, 245, (number, 1)) + tint + rng.normal(0, rng.choice([4, 40]), (number, 3))
    )
    if kind < 2:
        places = corner + rng.uniform(0, extent, (number, 2))
    else:
        columns, slant = int(extent[0] / pitch[0]) + 1, rng.normal(0, 0.15, (2, 2)) + np.eye(2)
        places = (
            corner + (np.column_stack(divmod(np.arange(number), columns)[::-1]) * pitch) @ slant
        )
        colours = colours[0] + 0.15 * (colours - colours.mean())
    spans = (
        size * rng.normal(0, 1.5, (number, 2))
        if kind == 0
        else size * rng.uniform(0.25, 0.7, (number, 2))
    )
    for (x, y), (across, down), colour in zip(
        places.astype(int).tolist(),
        spans.round().astype(int).tolist(),
        colours.clip(0, 255).tolist(),
        strict=True,
    ):
        if kind == 0:
            cv2.line(
                picture, (x, y), (x + across, y + down), colour, 1 + int(size / 10), cv2.LINE_AA
            )
        elif kind == 1:
            cv2.ellipse(picture, (x, y), (across, down), x * y, 0, 360, colour, -1, cv2.LINE_AA)
        elif kind == 2:
            letter = (string.ascii_letters + string.digits)[rng.integers(62)]
            cv2.putText(picture, letter, (x, y), cv2.FONT_HERSHEY_DUPLEX, (size + 4) / 18, colour)
        else:
            cv2.rectangle(picture, (x, y), (x + round(size), y + round(0.9 * size)), colour, -1)
    opacity = rng.uniform(0.5, 1)
    return cv2.addWeighted(picture, opacity, background, 1 - opacity, 0)


@dataclass(frozen=True)
class Detailed:
    """The busiest of a few views of empty scenes: a bare wall teaches nothing."""

    empty_scenes: Pool
    pattern_chance: float = 0.2

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        if rng.random() < self.pattern_chance:
            picture = _pattern(rng, self.empty_scenes.draw(rng, store, side, 1)[0].picture)
            return [View(picture.copy(), as_points([])) for _ in range(length)]
        shots = (self.empty_scenes.draw(rng, store, side, length) for _ in range(CANDIDATES))
        return max(shots, key=_detail)
