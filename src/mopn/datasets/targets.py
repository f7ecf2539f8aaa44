"""Density maps from head positions."""

import numpy as np
from scipy.spatial import KDTree

from mopn.arrays import Array, DensityMap, Points, Size

NEIGHBOURS = 3
ADAPTIVE_FACTOR = 0.3
LONE_SIGMA = 15.0  # for a head with no neighbour to measure by
MIN_SIGMA_CELLS = 0.3  # a narrower bell could miss every cell's centre


def adaptive_sigmas(heads: Points) -> Array:
    """Geometry-adaptive blur: 0.3 of each head's mean distance to its three nearest neighbours."""
    if len(heads) < 2:
        return np.full(len(heads), LONE_SIGMA)
    distances, _ = KDTree(heads).query(heads, min(len(heads), NEIGHBOURS + 1))
    return ADAPTIVE_FACTOR * distances[:, 1:].mean(axis=1)


def density_target(
    heads: Points,
    size: Size,
    stride: int,
    sigma: float | Array | None,
    weights: Array | None = None,
) -> DensityMap:
    """Draws a Gaussian for each head, which sums to exactly one however much of it is in view.

    `sigma` is in pixels, for all heads or for each; None adapts it to the crowd. With `weights`,
    each Gaussian sums to its head's weight instead.
    """
    sigmas = adaptive_sigmas(heads) if sigma is None else np.full(len(heads), sigma)
    spread = np.maximum(sigmas / stride, MIN_SIGMA_CELLS)[:, None]

    def bells(axis: int) -> Array:
        cells = size[axis] // stride
        centres = np.clip(heads[:, axis, None] / stride, 0, cells)
        distance = np.abs(np.arange(cells) + 0.5 - centres) / spread
        bell = np.exp(-0.5 * distance**2) * (distance < 4)
        return (bell / bell.sum(axis=1, keepdims=True)).astype(np.float32)

    down = bells(1) if weights is None else bells(1) * weights[:, None].astype(np.float32)
    # Not matmul: the threads of numpy's BLAS would fight torch's for the cores.
    return np.einsum("nh,nw->hw", down, bells(0))
