"""Things that are pasted like people and are not people, so that a seam alone means nothing."""

import cv2
import numpy as np

from mopn.arrays import Map, Picture
from mopn.labels.clips import as_points
from mopn.training.data.cutouts import Cutout
from mopn.training.data.shots import Rng, log_uniform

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
