"""Cutting single people out of stills in which only heads are labelled, with GrabCut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Mask, Picture, Points, as_points, size_of
from mopn.datasets.clips import Clip
from mopn.video.frame import resize
from mopn.video.images import read_image

# A window around a person is segmented at this size. The hints are drawn in its pixels.
GRID_WIDTH = 52
GRID_HEIGHT = 100
GRABCUT_MODEL_SHAPE = (1, 65)  # OpenCV's, for each of its two colour models


@dataclass(frozen=True)
class CutoutSettings:
    """Who is cut out. Distances are from the head, in the person's guessed height."""

    height_guesses: tuple[float, ...] = (1, 1.35)
    """Factors on the height that perspective suggests, tried in turn."""
    window_aside: float = 0.32
    """How far the window reaches to each side."""
    window_above: float = 0.16
    """How far it reaches up."""
    window_below: float = 1.1
    """How far it reaches down."""
    clear_width_share: float = 0.8
    """No other head may be in this share of the window's width, within the next two limits."""
    clear_above: float = 0.3
    """How far up that holds."""
    clear_below: float = 0.9
    """How far down that holds."""
    grabcut_iterations: int = 2
    """More is slower, and follows the colours further from the hints."""
    min_height_share: float = 0.6
    """A silhouette that fills less of the window's height is a part of someone."""
    area_range: tuple[float, float] = (0.13, 0.3)
    """A silhouette's area over its height squared. Outside this, it is not one person's."""
    object_px: int = 112
    """The longer side at which a thing that is not a person is cut out."""
    feather_px: float = 0.6
    """The blur of the silhouette's edge, in pixels of the grid."""


SETTINGS = CutoutSettings()


@dataclass(frozen=True)
class Cutout:
    """A person or a hard negative, to be pasted into other scenes."""

    picture: Picture
    opacity: Mask  # uint8, of the picture's size
    head: Points  # one, or none for a hard negative


def trimmed(picture: Picture, opacity: Mask, head: Points) -> Cutout:
    """Makes a cut-out of the smallest box that holds all that is not transparent."""
    x, y, width, height = cv2.boundingRect(opacity)
    box = np.s_[y : y + height, x : x + width]
    return Cutout(picture[box].copy(), opacity[box].copy(), as_points(head - (x, y)))


def _foreground(picture: Picture, hints: Mask) -> Mask:
    """Runs GrabCut from a map of hints."""
    cv2.setRNGSeed(0)
    cv2.grabCut(
        picture,
        hints,
        rect=(0, 0, 0, 0),
        bgdModel=np.zeros(GRABCUT_MODEL_SHAPE),
        fgdModel=np.zeros(GRABCUT_MODEL_SHAPE),
        iterCount=SETTINGS.grabcut_iterations,
        mode=cv2.GC_INIT_WITH_MASK,
    )
    return hints & 1  # the certain and the probable foreground are odd


def _grabcut(window: Picture, head_x: int, head_y: int) -> Mask:
    """Finds the foreground, given that the head and chest are in it and the border is not."""
    hints = np.full((GRID_HEIGHT, GRID_WIDTH), cv2.GC_BGD, np.uint8)
    hints[2:-2, 3:-3] = cv2.GC_PR_BGD
    cv2.ellipse(hints, (head_x, head_y + 32), (11, 39), 0, 0, 360, cv2.GC_PR_FGD, -1)
    cv2.line(hints, (head_x, head_y), (head_x, head_y + 28), cv2.GC_FGD, 3)
    return _foreground(resize(window, (GRID_WIDTH, GRID_HEIGHT)), hints)


def _silhouette(window: Picture) -> Mask | None:
    """Segments the person in a window. None unless it finds a whole person's shape."""
    head_x = GRID_WIDTH // 2
    window_height = SETTINGS.window_above + SETTINGS.window_below
    head_y = round(GRID_HEIGHT * SETTINGS.window_above / window_height)
    _, components, boxes, _ = cv2.connectedComponentsWithStats(_grabcut(window, head_x, head_y))
    person = components[head_y, head_x]
    left, top, width, height, area = boxes[person]
    is_whole = left > 3 and left + width < GRID_WIDTH - 3 and top + height < GRID_HEIGHT - 2
    is_tall = height > SETTINGS.min_height_share * GRID_HEIGHT
    min_area, max_area = SETTINGS.area_range
    if is_whole and is_tall and min_area < area / height**2 < max_area:
        return (components == person).astype(np.uint8) * 255
    return None


def cut_out_box(picture: Picture, box: Sequence[float]) -> Cutout | None:
    """Cuts out the thing in a box (left, top, width, height), as a cut-out with no head."""
    left, top, width, height = np.rint(box).astype(int).tolist()
    margin = max(width, height) // 8
    above, before = min(top, margin), min(left, margin)
    window = picture[top - above : top + height + margin, left - before : left + width + margin]
    scale = SETTINGS.object_px / max(window.shape)
    window = cv2.resize(window, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    inside = np.rint(np.array([before + 1, above + 1, width - 2, height - 2]) * scale).astype(int)
    hints = np.full(window.shape[:2], cv2.GC_BGD, np.uint8)
    cv2.rectangle(hints, inside.tolist(), cv2.GC_PR_FGD, cv2.FILLED)
    box_area = np.count_nonzero(hints)
    if box_area > 0.9 * hints.size:  # no background to tell it from
        return None
    thing = _foreground(window, hints)
    opacity = cv2.GaussianBlur(thing * 255, (0, 0), SETTINGS.feather_px)
    is_found = np.count_nonzero(thing) > 0.2 * box_area
    return trimmed(window, opacity, as_points([])) if is_found else None


def _stands_clear(heads: Points, head: Points, person_height_px: float) -> bool:
    across, down = ((heads - head) / person_height_px).T
    in_column = abs(across) < SETTINGS.clear_width_share * SETTINGS.window_aside
    in_rows = (down > -SETTINGS.clear_above) & (down < SETTINGS.clear_below)
    return bool(np.count_nonzero(in_column & in_rows) <= 1)


def _cut_out(picture: Picture, head: Points, person_height_px: float) -> Cutout | None:
    reach = [
        (-SETTINGS.window_aside, -SETTINGS.window_above),
        (SETTINGS.window_aside, SETTINGS.window_below),
    ]
    corners = np.round(head + person_height_px * np.array(reach)).astype(int)
    if corners.min() < 0 or (corners[1] > size_of(picture)).any():
        return None
    (left, top), (right, bottom) = corners
    window = picture[top:bottom, left:right]
    silhouette = _silhouette(window)
    if silhouette is None:
        return None
    opacity = resize(cv2.GaussianBlur(silhouette, (0, 0), SETTINGS.feather_px), size_of(window))
    return trimmed(window, opacity, head - (left, top))


def cut_out_people(
    stills: Sequence[Clip], height_at_top_px: float, growth: float
) -> Iterator[Cutout]:
    """Cuts out those who stand clear of others, each about `height_at_top_px + growth * y` tall."""
    for still in stills:
        picture = read_image(still.files[0])
        heads = still.heads[0]
        for head in heads:
            guesses = (height_at_top_px + growth * head[1]) * np.array(SETTINGS.height_guesses)
            for person_height_px in guesses:
                if not _stands_clear(heads, head, person_height_px):
                    continue
                if person := _cut_out(picture, head, person_height_px):
                    yield person
                    break
