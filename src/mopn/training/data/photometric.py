"""Making a shot look as if another camera had taken it."""

from dataclasses import replace

import cv2
import numpy as np

from mopn.arrays import Picture
from mopn.training.data.shots import Rng, Shot, log_uniform

LUMA = np.array([0.299, 0.587, 0.114])


def photometric_augment(shot: Shot, rng: Rng, strength: float) -> Shot:
    """Change colour, tone, focus, noise and compression. `strength` runs from 0 (none) to 1."""

    def sometimes(chance: float) -> bool:
        return rng.random() < chance * strength

    saturation = 0.0 if sometimes(0.12) else log_uniform(rng, 0.6, 1.5) ** strength
    gains = np.exp(rng.normal(0, 0.07 * strength, 3)) if saturation else np.ones(3)
    colours = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    if sometimes(0.15):  # so that clothes and ground of any hue are seen
        colours = colours[rng.permutation(3)]
    exposure = (
        rng.uniform(0.3, 0.7) if sometimes(0.08) else log_uniform(rng, 0.75, 1.35) ** strength
    )
    black = rng.uniform(-0.08, 0.18) * strength
    levels = np.linspace(0, 1, 256) ** log_uniform(rng, 0.65, 1.5) ** strength
    tone = (255 * exposure * (black + (1 - black) * levels)).clip(0, 255).round().astype(np.uint8)
    blur = rng.uniform(0.4, 1.3) if sometimes(0.3) else 0
    sharpen = not blur and sometimes(0.15)
    noise = log_uniform(rng, 1.5, 10) if sometimes(0.3) else 0
    quality = int(rng.integers(20, 85)) if sometimes(0.35) else 0

    def film(picture: Picture) -> Picture:
        picture = cv2.LUT(cv2.transform(picture, colours), tone)
        if blur:
            picture = cv2.GaussianBlur(picture, (0, 0), blur)
        if sharpen:
            picture = cv2.addWeighted(picture, 2, cv2.GaussianBlur(picture, (0, 0), 1.2), -1, 0)
        if noise:
            grain = noise * rng.standard_normal((*picture.shape[:2], 1), np.float32)
            picture = (picture + grain).clip(0, 255).astype(np.uint8)
        if quality:
            _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
            picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
        return picture

    return [replace(view, picture=film(view.picture)) for view in shot]
