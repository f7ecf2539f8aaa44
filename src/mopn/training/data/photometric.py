"""Photometric augmentation: making a shot look as if another camera had taken it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mopn.arrays import Array, Picture
from mopn.training.data.pools import Pool
from mopn.training.data.shots import Rng, Shot, log_uniform
from mopn.training.data.store import FrameStore

LUMA = np.array([0.299, 0.587, 0.114])  # the weights of red, green and blue in grey


@dataclass(frozen=True)
class PhotometricSettings:
    """The changes at full strength. A chance is a share of shots, and a pair is a range."""

    greyscale_chance: float = 0.12
    """All colour is removed."""
    saturation: tuple[float, float] = (0.6, 1.5)
    """Otherwise, the factor on saturation."""
    white_balance: float = 0.07
    """The deviation of the logarithm of each channel's gain."""
    channel_swap_chance: float = 0.15
    """The channels are shuffled, so that clothes and ground of any hue are seen."""
    dark_chance: float = 0.08
    """The shot is underexposed."""
    dark_exposure: tuple[float, float] = (0.3, 0.7)
    """The factor on brightness if so."""
    exposure: tuple[float, float] = (0.75, 1.35)
    """The factor on brightness otherwise."""
    black_point: tuple[float, float] = (-0.08, 0.18)
    """What black becomes, as a share of white. Above 0 is haze."""
    gamma: tuple[float, float] = (0.65, 1.5)
    """The exponent of the tone curve."""
    blur_chance: float = 0.3
    """The shot is out of focus."""
    blur_sigma_px: tuple[float, float] = (0.4, 1.3)
    """By how much."""
    sharpen_chance: float = 0.15
    """A shot that is not blurred gets an unsharp mask."""
    sharpen_sigma_px: float = 1.2
    """The width of that mask's halos."""
    noise_chance: float = 0.3
    """Each frame gets its own grey noise."""
    noise: tuple[float, float] = (1.5, 10)
    """Its deviation, in grey values."""
    jpeg_chance: float = 0.35
    """Each frame is compressed."""
    jpeg_quality: tuple[int, int] = (20, 85)
    """At this quality, out of 100."""


SETTINGS = PhotometricSettings()


def _colour_matrix(rng: Rng, strength: float) -> Array:
    """Draws a 3x3 matrix that changes saturation, white balance and the order of the channels."""
    if rng.random() < SETTINGS.greyscale_chance * strength:
        saturation = 0.0
        gains = np.ones(3)
    else:
        saturation = log_uniform(rng, *SETTINGS.saturation) ** strength
        gains = np.exp(rng.normal(0, SETTINGS.white_balance * strength, 3))
    matrix = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    if rng.random() < SETTINGS.channel_swap_chance * strength:
        return matrix[rng.permutation(3)]
    return matrix


def _tone_curve(rng: Rng, strength: float) -> Array:
    """Draws a look-up table of 256 values that changes exposure, black point and gamma."""
    if rng.random() < SETTINGS.dark_chance * strength:
        exposure = rng.uniform(*SETTINGS.dark_exposure)
    else:
        exposure = log_uniform(rng, *SETTINGS.exposure) ** strength
    black = rng.uniform(*SETTINGS.black_point) * strength
    gamma = log_uniform(rng, *SETTINGS.gamma) ** strength
    curve = 255 * exposure * (black + (1 - black) * np.linspace(0, 1, 256) ** gamma)
    return curve.clip(0, 255).round().astype(np.uint8)


@dataclass(frozen=True)
class Greyed:
    """A pool's shots without colour, or it would give away what is pasted on a grey scene."""

    scenes: Pool

    def draw(self, rng: Rng, store: FrameStore, side: int, length: int) -> Shot:
        to_grey = np.tile(LUMA, (3, 1))
        shot = self.scenes.draw(rng, store, side, length)
        return [replace(view, picture=cv2.transform(view.picture, to_grey)) for view in shot]


def photometric_augment(shot: Shot, rng: Rng, strength: float) -> Shot:
    """Changes colour, tone, focus, noise and compression. `strength` runs from 0 (none) to 1."""

    def sometimes(chance: float) -> bool:
        return rng.random() < chance * strength

    colour_matrix = _colour_matrix(rng, strength)
    tone_curve = _tone_curve(rng, strength)
    blur_px = rng.uniform(*SETTINGS.blur_sigma_px) if sometimes(SETTINGS.blur_chance) else 0
    sharpens = not blur_px and sometimes(SETTINGS.sharpen_chance)
    noise = log_uniform(rng, *SETTINGS.noise) if sometimes(SETTINGS.noise_chance) else 0
    quality = int(rng.integers(*SETTINGS.jpeg_quality)) if sometimes(SETTINGS.jpeg_chance) else 0

    def augment(picture: Picture) -> Picture:
        picture = cv2.LUT(cv2.transform(picture, colour_matrix), tone_curve)
        if blur_px:
            picture = cv2.GaussianBlur(picture, (0, 0), blur_px)
        if sharpens:
            blurred = cv2.GaussianBlur(picture, (0, 0), SETTINGS.sharpen_sigma_px)
            picture = cv2.addWeighted(picture, 2, blurred, -1, 0)
        if noise:
            grain = noise * rng.standard_normal((*picture.shape[:2], 1), np.float32)
            picture = (picture + grain).clip(0, 255).astype(np.uint8)
        if quality:
            _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
            picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        return picture

    return [replace(view, picture=augment(view.picture)) for view in shot]
