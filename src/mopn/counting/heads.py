"""Head positions from a density map."""

from dataclasses import dataclass

import cv2
import numpy as np

from mopn.arrays import Array, DensityMap, Mask, Points, Size, as_points, size_of


@dataclass(frozen=True)
class HeadSettings:
    """How a density map is divided into people."""

    radius_cells: int = 5
    """How far around a peak one person's density is gathered. More joins neighbours."""
    blur_radius_cells: int = 2
    """The reach of the blur under which peaks are looked for."""
    blur_sigma_cells: float = 1
    """The strength of that blur. More prefers a broad bump to a single bright cell."""
    whole_person: float = 0.85
    """People. In a zoomed picture, a disc with fewer waits for a coarser grid."""
    coarser_grids: int = 3
    """How often that grid is halved. Each finds people whose density is spread twice as wide."""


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


def _take_heads(density: DensityMap, most: int, least_people: float) -> tuple[Points, DensityMap]:
    """Takes one person's worth of density from around the highest peak, and repeats.

    A peak with less than `least_people` around it is passed over. Gives up to `most` heads, in
    cells, and the density that is left.
    """
    columns = density.shape[1]
    margin = SETTINGS.radius_cells + SETTINGS.blur_radius_cells
    remaining = np.pad(density.astype(np.float32), margin)
    blurred = _blur(remaining)
    peaks = blurred[margin:-margin, margin:-margin]
    down, across = _disc_offsets(SETTINGS.radius_cells)
    heads: list[Points] = []
    while len(heads) < most:
        y, x = divmod(int(peaks.argmax()), columns)
        disc = (y + margin + down, x + margin + across)
        if least_people and remaining[disc].sum() < least_people:
            if peaks[y, x] * len(down) < least_people:  # nor can any lower peak have enough
                break
            blurred[disc] = 0
            continue
        taken = np.diff(remaining[disc].cumsum().clip(max=1), prepend=0)
        remaining[disc] -= taken
        heads.append(np.average([x + across, y + down], axis=1, weights=taken + 1e-12) + 0.5)
        _blur_square(blurred, remaining, top=y, left=x, side=2 * margin + 1)
    return as_points(heads), remaining[margin:-margin, margin:-margin]


def _halved(density: DensityMap) -> DensityMap:
    """Sums each two by two cells."""
    even = np.pad(density, [(0, side % 2) for side in density.shape])
    return even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]


def find_heads(density: DensityMap, size: Size, *, is_zoomed: bool = False) -> Points:
    """Finds one point for each whole person, in the pixels of a frame of this size.

    If parts of the picture were zoomed, near people's density is spread over many cells. They
    are then looked for on coarser grids, or a far crowd's leftovers would take their points.
    """
    people = round(float(density.sum(dtype=float)))
    cells = np.array(size_of(density))
    halvings = SETTINGS.coarser_grids if is_zoomed else 0
    heads = as_points([])
    for halving in range(halvings + 1):
        least_people = SETTINGS.whole_person if halving < halvings else 0
        found, density = _take_heads(density, people - len(heads), least_people)
        heads = np.concatenate([heads, found * 2**halving])
        density = _halved(density)
    return np.clip(heads, 0.5, cells - 0.5) * size / cells
