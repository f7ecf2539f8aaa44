"""Storing a network's large matrices in eight bits, which makes a model file a quarter the size.

Only the file is affected: the weights are floats again once it is read.
"""

import numpy as np

from mopn.arrays import Array

SCALE_SUFFIX = ".int8_scale"
MIN_VALUES = 100_000  # a smaller matrix is not worth the loss


def quantize(weights: dict[str, Array]) -> dict[str, Array]:
    """Rounds each large matrix to int8, and adds the scale of each of its rows."""
    stored = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2 and matrix.size >= MIN_VALUES:
            scales = np.abs(matrix).max(axis=1, keepdims=True).clip(min=1e-12) / 127
            stored[name] = np.rint(matrix / scales).astype(np.int8)
            stored[name + SCALE_SUFFIX] = scales
    return stored


def dequantize(stored: dict[str, Array]) -> dict[str, Array]:
    """Undoes `quantize`, apart from its rounding."""
    return {
        name: values * stored[name + SCALE_SUFFIX] if values.dtype == np.int8 else values
        for name, values in stored.items()
        if not name.endswith(SCALE_SUFFIX)
    }
