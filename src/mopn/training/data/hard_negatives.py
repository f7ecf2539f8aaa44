"""Hard negatives: objects and textures that are not people, and could be taken for them.

The objects are pasted as people are, so that a seam alone means nothing. The numbers inside the
drawing functions are the shapes' proportions, in pixels of their canvas and in grey values.
"""

import string
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Array, Mask, Picture, Points, as_points
from mopn.training.data.cutouts import Cutout
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, Shot, View, log_uniform
from mopn.training.data.store import FrameStore

# The canvas on which an object is drawn.
WIDTH = 96
HEIGHT = 160
MIDDLE = WIDTH // 2

OBJECT_KINDS = ("stand", "post", "round", "round")  # a repeated kind is drawn more often
PATTERN_KINDS = ("straw", "pebbles", "lettering", "grid")
CHARACTERS = string.ascii_letters + string.digits


@dataclass(frozen=True)
class HardNegativeSettings:
    """How hard negatives are drawn. A pair is the range from which a value is drawn."""

    topped_chance: float = 0.3
    """The share of round objects with something like a head on top. Every post has one."""
    candidates: int = 3
    """The crops of which `Detailed` keeps the busiest. More gives fewer bare walls."""
    pattern_extent: tuple[float, float] = (0.25, 1)
    """The width and height of a pattern, as shares of the crop's side."""
    pattern_opacity: tuple[float, float] = (0.5, 1)
    """How fully a pattern covers its background."""
    element_size_px: tuple[float, float] = (3, 22)
    """The size of a pattern's elements, which is that of distant heads."""
    element_pitch: tuple[float, float] = (1.1, 2.2)
    """The distance between elements, in their sizes."""
    max_elements: int = 500
    """The most elements in a pattern. More takes longer to draw."""


SETTINGS = HardNegativeSettings()


def headless_body(person: Cutout, rng: Rng) -> Cutout:
    """Takes what is below someone's chest, and turns it by one to three right angles."""
    turns = int(rng.integers(1, 4))
    chest = len(person.picture) // 3
    picture = np.rot90(person.picture[chest:], turns)
    opacity = np.rot90(person.opacity[chest:], turns)
    return Cutout(np.ascontiguousarray(picture), np.ascontiguousarray(opacity), as_points([]))


def _draw_post(mask: Mask, rng: Rng, top: int, *, has_legs: bool) -> None:
    fork = int(rng.integers(top, 90)) if has_legs else HEIGHT
    thickness = int(rng.integers(2, 8))
    cv2.line(mask, (MIDDLE, top), (MIDDLE, fork), 255, thickness)
    legs = rng.integers(2, 5) if has_legs else 0
    for foot in rng.integers(0, WIDTH, legs).tolist():
        cv2.line(mask, (MIDDLE, fork), (foot, HEIGHT), 255, max(2, thickness - 2))


def _draw_round_object(mask: Mask, rng: Rng, top: int) -> None:
    """Draws a symmetrical outline, such as that of a cone, a bin or a shrub."""
    radii = rng.uniform(0.7, 1, rng.integers(2, 6)) * log_uniform(rng, 10, MIDDLE)
    radii *= np.linspace(rng.choice([0.05, 0.3, 1]), 1, len(radii))
    right_side = np.column_stack([MIDDLE + radii, np.linspace(top, HEIGHT, len(radii))])
    left_side = right_side[::-1] * (-1, 1) + (WIDTH, 0)
    cv2.fillPoly(mask, [np.vstack([right_side, left_side]).astype(np.int32)], 255)


def _draw_top(mask: Mask, rng: Rng, top: int) -> None:
    """Draws a lamp, a sign, a knob or a camera, where a head would be."""
    across = round(top * rng.uniform(0.3, 1))
    down = round(top * rng.uniform(0.3, 1))
    if rng.random() < 0.5:
        cv2.ellipse(mask, (MIDDLE, top), (across, down), 0, 0, 360, 255, -1)
    else:
        cv2.rectangle(mask, (MIDDLE - across, top - down), (MIDDLE + across, top + down), 255, -1)


def _silhouette(rng: Rng) -> Mask:
    """Draws the opacity of a post, a stand with legs, or a round object."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    kind = OBJECT_KINDS[rng.integers(len(OBJECT_KINDS))]
    top = int(rng.integers(8, 24))
    if kind == "round":
        _draw_round_object(mask, rng, top)
    else:
        _draw_post(mask, rng, top, has_legs=kind == "stand")
    if kind != "round" or rng.random() < SETTINGS.topped_chance:
        _draw_top(mask, rng, top)
    return cv2.GaussianBlur(mask, (0, 0), 0.7)


def _surface(rng: Rng) -> Picture:
    """Draws bands of grainy paint."""
    bands = rng.choice([1, 1, 2, 3, 6])
    shades = np.exp(rng.uniform(np.log(15), np.log(250), (bands, 1, 1)))
    colours = shades * np.exp(rng.normal(0, rng.choice([0.05, 0.2, 0.7]), (bands, 1, 3)))
    paint = cv2.resize(colours, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
    grains = round(log_uniform(rng, 2, 60))
    grain = cv2.resize(rng.normal(1, rng.uniform(0.05, 0.35), (grains, grains)), (WIDTH, HEIGHT))
    return (paint * grain[..., None]).clip(0, 255).astype(np.uint8)


def street_furniture(rng: Rng) -> Cutout:
    """Draws an upright object of a person's proportions."""
    return Cutout(_surface(rng), _silhouette(rng), as_points([]))


def _slanted_grid(rng: Rng, elements: int, width: float, pitch: Points) -> Points:
    """Lays elements out in rows, measured from the first."""
    slant = rng.normal(0, 0.15, (2, 2)) + np.eye(2)
    rows, columns = divmod(np.arange(elements), int(width / pitch[0]) + 1)
    return (np.column_stack([columns, rows]) * pitch) @ slant


def _draw_elements(
    picture: Picture, rng: Rng, kind: str, size: float, places: Points, colours: Array
) -> None:
    if kind == "straw":
        spans = size * rng.normal(0, 1.5, places.shape)
    else:
        spans = size * rng.uniform(0.25, 0.7, places.shape)
    for (x, y), (across, down), colour in zip(
        places.astype(int).tolist(),
        spans.round().astype(int).tolist(),
        colours.clip(0, 255).tolist(),
        strict=True,
    ):
        if kind == "straw":
            thickness = 1 + int(size / 10)
            cv2.line(picture, (x, y), (x + across, y + down), colour, thickness, cv2.LINE_AA)
        elif kind == "pebbles":
            angle = x * y  # as good as random
            cv2.ellipse(picture, (x, y), (across, down), angle, 0, 360, colour, -1, cv2.LINE_AA)
        elif kind == "lettering":
            letter = CHARACTERS[rng.integers(len(CHARACTERS))]
            cv2.putText(picture, letter, (x, y), cv2.FONT_HERSHEY_DUPLEX, (size + 4) / 18, colour)
        else:
            cv2.rectangle(picture, (x, y), (x + round(size), y + round(0.9 * size)), colour, -1)


def _with_pattern(rng: Rng, background: Picture) -> Picture:
    """Covers a part of the picture with straw, pebbles, lettering, or a grid like seats."""
    side = len(background)
    kind = PATTERN_KINDS[rng.integers(len(PATTERN_KINDS))]
    size = log_uniform(rng, *SETTINGS.element_size_px)
    tint = rng.normal(0, 25, 3)
    extent = rng.uniform(*SETTINGS.pattern_extent, 2) * side
    corner = rng.uniform(0, side - extent)
    pitch = size * rng.uniform(*SETTINGS.element_pitch, 2)
    elements = min(SETTINGS.max_elements, int(extent.prod() / pitch.prod()) + 1)
    greys = rng.uniform(10, 245, (elements, 1))
    colours = greys + tint + rng.normal(0, rng.choice([4, 40]), (elements, 3))
    if kind in ("straw", "pebbles"):
        places = corner + rng.uniform(0, extent, (elements, 2))
    else:
        places = corner + _slanted_grid(rng, elements, extent[0], pitch)
        colours = colours[0] + 0.15 * (colours - colours.mean())  # nearly all alike
    picture = background.copy()
    _draw_elements(picture, rng, kind, size, places, colours)
    opacity = rng.uniform(*SETTINGS.pattern_opacity)
    return cv2.addWeighted(picture, opacity, background, 1 - opacity, 0)


def _detail(shot: Shot) -> float:
    """Measures the strength of the edges in a shot's first picture."""
    grey = cv2.pyrDown(cv2.cvtColor(shot[0].picture, cv2.COLOR_RGB2GRAY))
    return cv2.norm(cv2.Laplacian(grey, cv2.CV_16S), cv2.NORM_L1)


@dataclass(frozen=True)
class Detailed:
    """The busiest of a few crops of empty scenes: a bare wall teaches nothing."""

    empty_scenes: Pool
    pattern_chance: float = 0.2  # the share of shots that get a drawn pattern instead

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        if rng.random() < self.pattern_chance:
            picture = _with_pattern(rng, self.empty_scenes.draw(rng, store, side, 1)[0].picture)
            return [View(picture.copy(), as_points([])) for _ in range(length)]
        candidates = (
            self.empty_scenes.draw(rng, store, side, length) for _ in range(SETTINGS.candidates)
        )
        return max(candidates, key=_detail)


@dataclass(frozen=True)
class Mosaic:
    """Four crops of empty scenes in one: more detail that is not people."""

    empty_scenes: Pool
    turns: int = 4  # how many of the four ways up each crop may take; 1 leaves them upright

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        quarters = [self.empty_scenes.draw(rng, store, side // 2, length) for _ in range(4)]
        turns = rng.integers(self.turns, size=4).tolist()
        shot = []
        for views in zip(*quarters, strict=True):
            tiles = [np.rot90(view.picture, turn) for view, turn in zip(views, turns, strict=True)]
            picture = np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])
            shot.append(View(np.ascontiguousarray(picture), as_points([])))
        return shot
