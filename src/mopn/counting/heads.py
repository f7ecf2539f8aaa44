"""Head positions from a density map."""

from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, Mask, Points, Size


@dataclass(frozen=True)
class HeadSettings:
    """How a density map is divided into people."""

    radius_cells: int = 5
    """How far around a peak one person's density is gathered. More joins neighbours."""
    blur_radius_cells: int = 2
    """The reach of the blur under which peaks are looked for."""
    blur_sigma_cells: float = 1
    """The strength of that blur. More prefers a broad bump to a single bright cell."""


SETTINGS = HeadSettings()


def local_maxima(density: DensityMap, cells: int, lowest: float) -> Mask:
    """Finds the cells above `lowest` that are the highest in the square of `cells` around them."""
    highest = cv2.dilate(density, np.ones((cells, cells), np.uint8))
    return (density >= highest) & (density > lowest)


def _disc_offsets(radius: int) -> Array:
    """The offsets (down, across) of the cells within a radius, nearest first: shape (2, n)."""
    side = 2 * radius + 1
    offsets = np.indices((side, side)).reshape(2, -1).T - radius
    distances = np.hypot(*offsets.T)
    nearest_first = offsets[np.argsort(distances, kind="stable")]
    return nearest_first[: (distances <= radius).sum()].T


def _blur(density: DensityMap) -> DensityMap:
    side = 2 * SETTINGS.blur_radius_cells + 1
    return cv2.GaussianBlur(density, (side, side), SETTINGS.blur_sigma_cells)


def _blur_square(blurred: DensityMap, density: DensityMap, top: int, left: int, side: int) -> None:
    """Brings one square of `blurred` up to date, which is far quicker than blurring it all."""
    reach = SETTINGS.blur_radius_cells
    surroundings = density[
        max(top - reach, 0) : top + side + reach, max(left - reach, 0) : left + side + reach
    ]
    from_corner = _blur(surroundings)[min(top, reach) :, min(left, reach) :]
    blurred[top : top + side, left : left + side] = from_corner[:side, :side]


def find_heads(density: DensityMap, size: Size) -> Points:
    """Finds one point for each whole person, in the pixels of a frame of this size.

    It takes one person's worth of density from around the highest peak, and repeats.
    """
    rows, columns = density.shape
    margin = SETTINGS.radius_cells + SETTINGS.blur_radius_cells
    remaining = np.pad(density.astype(np.float32), margin)
    blurred = _blur(remaining)
    down, across = _disc_offsets(SETTINGS.radius_cells)
    heads = np.empty((round(float(density.sum(dtype=float))), 2), np.float32)
    for head in heads:
        y, x = divmod(int(blurred[margin:-margin, margin:-margin].argmax()), columns)
        disc = (y + margin + down, x + margin + across)
        taken = np.diff(remaining[disc].cumsum().clip(max=1), prepend=0)
        remaining[disc] -= taken
        head[:] = np.average([x + across, y + down], axis=1, weights=taken + 1e-12) + 0.5
        _blur_square(blurred, remaining, top=y, left=x, side=2 * margin + 1)
    cells = np.array([columns, rows])
    return np.clip(heads, 0.5, cells - 0.5) * size / cells
