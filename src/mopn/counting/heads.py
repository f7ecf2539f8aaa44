"""Head positions from a density map."""

import cv2
import numpy as np

from mopn.arrays import Map, Points, Size

REACH = 5  # cells around a peak from which one person's density is gathered


def local_maxima(density: Map, cells: int, lowest: float) -> Map:
    """The cells above `lowest` that are the highest in the square of `cells` around them."""
    highest = cv2.dilate(density, np.ones((cells, cells), np.uint8))
    return (density >= highest) & (density > lowest)


def find_heads(density: Map, size: Size) -> Points:
    """One point for each whole person: take a person's worth from the highest peak, and repeat."""
    margin = REACH + 2
    left = np.pad(density.astype(np.float32), margin)
    peaks = cv2.GaussianBlur(left, (5, 5), 1)
    offsets = np.indices((2 * REACH + 1,) * 2).reshape(2, -1).T - REACH
    distances = np.hypot(*offsets.T)
    down, across = offsets[np.argsort(distances, kind="stable")][: (distances <= REACH).sum()].T
    heads = np.empty((round(float(density.sum(dtype=float))), 2), np.float32)
    for head in heads:
        y, x = divmod(int(peaks[margin:-margin, margin:-margin].argmax()), density.shape[1])
        cells = (y + margin + down, x + margin + across)
        taken = np.diff(left[cells].cumsum().clip(max=1), prepend=0)
        left[cells] -= taken
        head[:] = np.average([x + across, y + down], axis=1, weights=taken + 1e-12) + 0.5
        changed = np.s_[y : y + 2 * margin + 1, x : x + 2 * margin + 1]
        context = left[max(y - 2, 0) : y + 2 * margin + 3, max(x - 2, 0) : x + 2 * margin + 3]
        blurred = cv2.GaussianBlur(context, (5, 5), 1)[min(y, 2) :, min(x, 2) :]
        peaks[changed] = blurred[: 2 * margin + 1, : 2 * margin + 1]
    cells_across_and_down = np.array(density.shape[::-1])
    return np.clip(heads, 0.5, cells_across_and_down - 0.5) * size / cells_across_and_down
