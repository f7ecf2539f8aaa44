"""Target density maps from head positions."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mopn.arrays import Array, DensityMap, Points, Size


@dataclass(frozen=True)
class TargetSettings:
    """The shape of the Gaussian that stands for a head."""

    neighbours: int = 3
    """Adaptive blur follows the mean distance to this many of the nearest heads."""
    adaptive_factor: float = 0.3
    """Adaptive sigma, as a share of that distance."""
    lone_sigma_px: float = 15.0
    """Adaptive sigma for a head with no neighbour to measure by."""
    sigma_in_height: float = 1 / 32
    """Sigma as a share of the person's height, where that is known."""
    max_sigma_px: float = 20
    """The most that a height can make it."""
    min_sigma_cells: float = 0.3
    """The least sigma. A narrower Gaussian could miss every cell's centre."""
    reach_sigmas: float = 4
    """A Gaussian is cut to zero this far from its head."""


SETTINGS = TargetSettings()


def adaptive_sigmas(heads: Points) -> Array:
    """Computes each head's geometry-adaptive sigma, in pixels, from its nearest neighbours."""
    if len(heads) < 2:
        return np.full(len(heads), SETTINGS.lone_sigma_px)
    distances, _ = KDTree(heads).query(heads, min(len(heads), SETTINGS.neighbours + 1))
    return SETTINGS.adaptive_factor * distances[:, 1:].mean(axis=1)


def sigmas_by_height(heights_px: Array, least_px: float) -> Array:
    """Computes a sigma that grows with each person's height. A NaN gets the least."""
    sigmas = np.minimum(heights_px * SETTINGS.sigma_in_height, SETTINGS.max_sigma_px)
    return np.fmax(sigmas, least_px)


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
    sigmas_cells = np.maximum(sigmas / stride, SETTINGS.min_sigma_cells)[:, None]

    def gaussians(axis: int) -> Array:
        """Each head's Gaussian along one axis: (heads, cells)."""
        cells = size[axis] // stride
        centres = np.clip(heads[:, axis, None] / stride, 0, cells)
        distance = np.abs(np.arange(cells) + 0.5 - centres) / sigmas_cells
        gaussian = np.exp(-0.5 * distance**2) * (distance < SETTINGS.reach_sigmas)
        return (gaussian / gaussian.sum(axis=1, keepdims=True)).astype(np.float32)

    down = gaussians(1) if weights is None else gaussians(1) * weights[:, None].astype(np.float32)
    # Not matmul: the threads of numpy's BLAS would fight torch's for the cores.
    return np.einsum("nh,nw->hw", down, gaussians(0))
