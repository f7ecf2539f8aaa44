"""A camera's pictures, and what may befall them."""

from functools import cache

import cv2
import markers
import numpy as np

from mopn.arrays import size_of


def walkers(step):
    """Places for eight people, who walk to and fro."""
    return markers.crowd(48)[9:40:4] + np.array([12 * abs(step % 8 - 4), 0])


def paved(heads):
    """A `markers.picture` with joints in its ground, which are sharp enough to show a blur."""
    picture = markers.picture(heads)
    is_ground = picture[..., 0] == picture[..., 1]
    rows, columns = np.indices(is_ground.shape, sparse=True)
    picture[is_ground & ((rows % 48 < 2) | (columns % 48 < 2))] = 30
    return picture


@cache
def _noise():
    return np.random.default_rng(0).normal(size=(600, 800)).astype(np.float32)


def noisy(picture, step, deviation=3):
    """With a sensor's noise, which is new at each step."""
    width, height = size_of(picture)
    top, left = np.random.default_rng(step).integers(100, size=2)
    noise = deviation * _noise()[top : top + height, left : left + width]
    return cv2.add(picture, np.dstack([noise] * 3), dtype=cv2.CV_8U)


def dimmed(picture, share):
    return cv2.convertScaleAbs(picture, alpha=share)


def blurred(picture, pixels=3):
    return cv2.GaussianBlur(picture, (0, 0), pixels)


def under_infrared(picture):
    """Grey, lit from the middle, and a little out of focus."""
    rows, columns = np.indices(picture.shape[:2], sparse=True)
    off_centre = np.hypot(rows / picture.shape[0] - 0.5, columns / picture.shape[1] - 0.5)
    grey = cv2.convertScaleAbs(picture.mean(axis=2) * (1.0 - 0.7 * off_centre))
    return blurred(np.dstack([grey] * 3))


def covered(picture, colour=(0, 0, 0), share=1):
    """Hides that share of its width, from the left."""
    hidden = picture.copy()
    hidden[:, : round(share * picture.shape[1])] = colour
    return hidden


def behind_a_hand(picture):
    glow = np.uint8([[30, 60, 120, 90], [50, 140, 170, 60], [20, 70, 90, 30]])
    red = cv2.resize(glow, size_of(picture), interpolation=cv2.INTER_CUBIC)
    return np.dstack([red, red // 3, red // 4])


def with_clock(picture, seconds):
    minutes, seconds = divmod(round(seconds) + 3595, 60)
    text = f"2026-03-14 {minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cv2.putText(picture.copy(), text, (10, 30), 0, 0.8, (255, 255, 255), 2)
