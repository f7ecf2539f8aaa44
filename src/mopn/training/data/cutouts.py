"""Cutting single people out of labelled stills, to paste them into other scenes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Map, Picture, Points, as_points, size_of
from mopn.datasets.clips import Clip
from mopn.video.frame import resize
from mopn.video.images import read_image

# A window around a person, measured from the head in guessed body heights.
ASIDE, ABOVE, BELOW = 0.32, 0.16, 1.1
GRID = (52, 100)  # the size at which a window is segmented


@dataclass(frozen=True)
class Cutout:
    picture: Picture
    opacity: Map  # uint8
    head: Points  # one, or none for a decoy


def trimmed(picture: Picture, opacity: Map, head: Points) -> Cutout:
    x, y, width, height = cv2.boundingRect(opacity)
    box = np.s_[y : y + height, x : x + width]
    return Cutout(picture[box].copy(), opacity[box].copy(), as_points(head - (x, y)))


def _silhouette(window: Picture) -> Map | None:
    """GrabCut, told where the head and chest are. None unless it finds a person's shape."""
    width, height = GRID
    middle, head = width // 2, round(height * ABOVE / (ABOVE + BELOW))
    hints = np.full((height, width), cv2.GC_BGD, np.uint8)
    hints[2:-2, 3:-3] = cv2.GC_PR_BGD
    cv2.ellipse(hints, (middle, head + 32), (11, 39), 0, 0, 360, cv2.GC_PR_FGD, -1)
    cv2.line(hints, (middle, head), (middle, head + 28), cv2.GC_FGD, 3)
    cv2.setRNGSeed(0)
    cv2.grabCut(
        resize(window, GRID),
        hints,
        (0, 0, 0, 0),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        2,
        cv2.GC_INIT_WITH_MASK,
    )
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(hints & 1)
    person = parts[head, middle]
    left, top, across, tall, area = boxes[person]
    whole = left > 3 and left + across < width - 3 and top + tall < height - 2
    shapely = tall > 0.6 * height and 0.13 < area / tall**2 < 0.3
    return (parts == person).astype(np.uint8) * 255 if whole and shapely else None


def _cut_out(picture: Picture, heads: Points, head: Points, stature: float) -> Cutout | None:
    across, down = ((heads - head) / stature).T
    crowded = np.count_nonzero((abs(across) < 0.8 * ASIDE) & (down > -0.3) & (down < 0.9)) > 1
    corners = np.round(head + stature * np.array([[-ASIDE, -ABOVE], [ASIDE, BELOW]])).astype(int)
    if crowded or corners.min() < 0 or (corners[1] > size_of(picture)).any():
        return None
    (left, top), (right, bottom) = corners
    window = picture[top:bottom, left:right]
    if (silhouette := _silhouette(window)) is None:
        return None
    opacity = resize(cv2.GaussianBlur(silhouette, (0, 0), 0.6), size_of(window))
    return trimmed(window, opacity, head - (left, top))


def cut_out_people(
    stills: Sequence[Clip], stature_at_top: float, growth: float
) -> Iterator[Cutout]:
    """People who stand clear of others, each about `stature_at_top + growth * y` pixels tall."""
    for still in stills:
        picture, heads = read_image(still.files[0]), still.heads[0]
        for head in heads:
            guesses = (stature_at_top + growth * head[1]) * np.array([1, 1.35])
            tries = (_cut_out(picture, heads, head, guess) for guess in guesses)
            if person := next(filter(None, tries), None):
                yield person
