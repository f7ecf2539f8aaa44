"""Warping an array by a flow field."""

import cv2

from mopn.arrays import Array, FlowField, pixel_grid, size_of


def warp(values: Array, flow: FlowField) -> Array:
    """Warps an array: each pixel takes the value that lies `flow` pixels away from it."""
    sources = pixel_grid(size_of(flow)) + flow
    return cv2.remap(values, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
