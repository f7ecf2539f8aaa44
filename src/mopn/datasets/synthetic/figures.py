"""Drawing one walking figure."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Picture

Colour = tuple[float, ...]

HEAD_HEIGHT = 0.93  # the centre of the head, as a share of the figure's height
SUBPIXEL_BITS = 4  # so that slow walkers glide instead of hopping from pixel to pixel


@dataclass(frozen=True)
class Looks:
    skin: Colour
    hair: Colour
    top: Colour
    trousers: Colour
    build: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Looks":
        def cloth(darkest: float, lightest: float, colourfulness: float) -> Colour:
            shade = rng.uniform(darkest, lightest) + rng.normal(0, colourfulness, 3)
            return tuple(shade.clip(0, 255))

        skin = np.array([235, 185, 155]) * rng.uniform(0.4, 1)
        hair = np.array([150, 115, 75]) * rng.uniform(0.1, 1) ** 2
        return cls(
            tuple(skin), tuple(hair), cloth(20, 220, 45), cloth(15, 110, 14), rng.uniform(0.85, 1.2)
        )


def draw_figure(
    picture: Picture,
    looks: Looks,
    feet: tuple[float, float],
    height: float,
    phase: float,
    facing: float,
) -> None:
    """In radians, `phase` is the point in the stride; `facing` is 0 right, pi/2 to the camera."""
    unit = height * 2**SUBPIXEL_BITS

    def at(across: float, up: float) -> tuple[int, int]:
        x, y = feet[0] + across * height - 0.5, feet[1] - up * height - 0.5
        return round(x * 2**SUBPIXEL_BITS), round(y * 2**SUBPIXEL_BITS)

    def limb(start: tuple[int, int], end: tuple[int, int], width: float, colour: Colour) -> None:
        thickness = max(1, round(width * height * looks.build))
        cv2.line(picture, start, end, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    def oval(centre: tuple[int, int], across: float, up: float, colour: Colour) -> None:
        axes = (round(across * unit), round(up * unit))
        cv2.ellipse(picture, centre, axes, 0, 0, 360, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)

    sideways, frontal = math.cos(facing), math.sin(facing)
    breadth = looks.build * (0.06 + 0.05 * abs(frontal))
    for side in (-1, 1):
        swing = side * math.sin(phase)
        foot = at(0.4 * side * breadth + 0.15 * swing * sideways, 0.03 - 0.03 * swing * frontal)
        limb(at(0.4 * side * breadth, 0.48), foot, 0.07, looks.trousers)
        oval(foot, 0.05, 0.028, (25, 25, 28))
    oval(at(0, 0.655), breadth, 0.19, looks.top)
    limb(at(-0.7 * breadth, 0.79), at(0.7 * breadth, 0.79), 0.07, looks.top)
    for side in (-1, 1):
        hand = at(1.15 * side * breadth - 0.09 * side * math.sin(phase) * sideways, 0.49)
        limb(at(side * breadth, 0.78), hand, 0.045, tuple(0.8 * part for part in looks.top))
        oval(hand, 0.022, 0.028, looks.skin)
    limb(at(0, 0.84), at(0, 0.9), 0.04, looks.skin)
    oval(at(0, HEAD_HEIGHT), 0.056, 0.068, looks.hair)
    if frontal > -0.5:
        oval(
            at(0.018 * sideways, HEAD_HEIGHT - 0.02), 0.03 + 0.014 * abs(frontal), 0.048, looks.skin
        )
