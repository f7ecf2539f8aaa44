"""Drawing one walking figure."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Picture

Colour = tuple[float, ...]

HEAD_HEIGHT = 0.93  # the centre of the head, as a share of the figure's height
SHOE_COLOUR = (25, 25, 28)
SUBPIXEL_BITS = 4  # so that slow people glide instead of hopping from pixel to pixel


@dataclass(frozen=True)
class Appearance:
    """A figure's colours and build."""

    skin: Colour
    hair: Colour
    top: Colour
    trousers: Colour
    build: float  # its width, as a multiple of the usual

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Appearance":
        def cloth(darkest: float, lightest: float, colourfulness: float) -> Colour:
            shade = rng.uniform(darkest, lightest) + rng.normal(0, colourfulness, 3)
            return tuple(shade.clip(0, 255))

        skin = np.array([235, 185, 155]) * rng.uniform(0.4, 1)
        hair = np.array([150, 115, 75]) * rng.uniform(0.1, 1) ** 2
        return cls(
            skin=tuple(skin),
            hair=tuple(hair),
            top=cloth(20, 220, 45),
            trousers=cloth(15, 110, 14),
            build=rng.uniform(0.85, 1.2),
        )


def draw_figure(
    picture: Picture,
    appearance: Appearance,
    feet: tuple[float, float],
    height: float,
    phase: float,
    facing: float,
) -> None:
    """Draw a figure that stands at `feet` and is `height` pixels tall.

    `phase` is the point in its stride, and `facing` is 0 to the right and pi/2 towards the
    camera. Both are in radians. Its parts are measured in shares of its height.
    """
    unit = height * 2**SUBPIXEL_BITS

    def point(across: float, up: float) -> tuple[int, int]:
        x, y = feet[0] + across * height - 0.5, feet[1] - up * height - 0.5
        return round(x * 2**SUBPIXEL_BITS), round(y * 2**SUBPIXEL_BITS)

    def limb(start: tuple[int, int], end: tuple[int, int], width: float, colour: Colour) -> None:
        thickness = max(1, round(width * height * appearance.build))
        cv2.line(picture, start, end, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    def oval(centre: tuple[int, int], across: float, up: float, colour: Colour) -> None:
        axes = (round(across * unit), round(up * unit))
        cv2.ellipse(picture, centre, axes, 0, 0, 360, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)

    sideways = math.cos(facing)
    frontal = math.sin(facing)
    breadth = appearance.build * (0.06 + 0.05 * abs(frontal))
    for side in (-1, 1):  # legs
        swing = side * math.sin(phase)
        foot = point(0.4 * side * breadth + 0.15 * swing * sideways, 0.03 - 0.03 * swing * frontal)
        limb(point(0.4 * side * breadth, 0.48), foot, 0.07, appearance.trousers)
        oval(foot, 0.05, 0.028, SHOE_COLOUR)
    oval(point(0, 0.655), breadth, 0.19, appearance.top)
    limb(point(-0.7 * breadth, 0.79), point(0.7 * breadth, 0.79), 0.07, appearance.top)
    for side in (-1, 1):  # arms
        hand = point(1.15 * side * breadth - 0.09 * side * math.sin(phase) * sideways, 0.49)
        limb(point(side * breadth, 0.78), hand, 0.045, tuple(0.8 * part for part in appearance.top))
        oval(hand, 0.022, 0.028, appearance.skin)
    limb(point(0, 0.84), point(0, 0.9), 0.04, appearance.skin)
    oval(point(0, HEAD_HEIGHT), 0.056, 0.068, appearance.hair)
    if frontal > -0.5:  # the face shows
        face = point(0.018 * sideways, HEAD_HEIGHT - 0.02)
        oval(face, 0.03 + 0.014 * abs(frontal), 0.048, appearance.skin)
