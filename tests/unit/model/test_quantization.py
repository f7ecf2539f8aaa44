"""Weights that are stored in eight bits."""

import numpy as np

from mopn.model.quantization import dequantize, quantize


def test_a_large_matrix_is_within_half_a_step_and_nothing_else_changes():
    rng = np.random.default_rng(0)
    large = (rng.normal(size=(400, 300)) * np.geomspace(1e-3, 10, 400)[:, None]).astype(np.float32)
    large[7] = 0
    weights = {"large": large, "small": large[:9], "kernel": large.reshape(400, 3, 10, 10)}
    stored = quantize(weights)
    restored = dequantize(stored)
    assert stored["large"].dtype == np.int8
    assert (restored.keys(), restored["large"].dtype) == (weights.keys(), np.float32)
    steps = np.abs(large).max(axis=1, keepdims=True) / 127
    assert (np.abs(restored["large"] - large) <= 0.501 * steps).all()
    assert all(np.array_equal(restored[name], weights[name]) for name in ("small", "kernel"))
    assert np.array_equal(quantize(restored)["large"], stored["large"])
