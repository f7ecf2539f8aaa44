"""Pictures and clips in which the fake engine finds exactly the people that were drawn."""

from functools import lru_cache

import cv2
import numpy as np
from footage import encode, texture

from mopn.arrays import size_of
from mopn.video.frame import Frame

SIZE = (640, 480)
MAGENTA = (255, 0, 255)
DIAMETER_PX = 12  # at 640x480, such people suit the usual working size


@lru_cache(maxsize=8)
def _ground(seed, size):
    """Grey, so never a marker; textured, for the flow; and too bright to be taken for a bar."""
    shades = texture(seed, size, blur=4 * size[0] / SIZE[0])[..., 0] // 2 + 64
    return np.dstack([shades] * 3)


def crowd(people, size=SIZE):
    """Places (x, y) for up to 48 people, well apart, in rows of eight from the top left."""
    rows, columns = np.divmod(np.arange(people), 8)
    return (np.column_stack([columns, rows]) + 0.5) * size / (8, 6)


def picture(heads, size=SIZE, *, diameter=DIAMETER_PX, ground=0):
    """Draws a person at each place, or a `crowd` of so many. Another `ground` makes a cut."""
    drawn = _ground(ground, size).copy()
    for x, y in crowd(heads, size) if isinstance(heads, int) else heads:
        centre = (round(x), round(y))
        body = (centre[0], centre[1] + 2 * diameter)  # a head moves with the flow on its chest
        cv2.ellipse(drawn, body, (diameter, 2 * diameter), 0, 0, 360, (40, 40, 40), cv2.FILLED)
        cv2.circle(drawn, centre, diameter // 2, MAGENTA, cv2.FILLED)
    return drawn


def stamped(photograph, people):
    """Puts the markers of a `crowd` on another picture, for logic that needs a realistic one."""
    drawn = photograph.copy()
    for x, y in crowd(people, size_of(photograph)):
        cv2.circle(drawn, (round(x), round(y)), DIAMETER_PX // 2, MAGENTA, cv2.FILLED)
    return drawn


def five_people(frame):
    """Places for a frame from 0 to 19. Three stand in the left half, and two walk towards it.

    One of those crosses the middle at frame 10. The other never reaches it.
    """
    standing = [(80, 100), (160, 300), (240, 100)]
    return np.array([*standing, (400 - 8 * frame, 220), (600 - 8 * frame, 340)])


def misses(found, heads):
    """Each true head's distance from the nearest one found, of which there must be as many."""
    assert len(found) == len(heads)
    return np.linalg.norm(np.asarray(heads)[:, None] - found, axis=2).min(axis=1)


def frames(pictures, rate=10):
    """A video that needs no codec."""
    return [Frame.of(each, index, index / rate) for index, each in enumerate(pictures)]


def film(path, pictures, **how):
    """Encodes quickly, and finely enough to keep the markers' colour."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return encode(path, pictures, settings={"preset": "ultrafast", "crf": "16"}, **how)
