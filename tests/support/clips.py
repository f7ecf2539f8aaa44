"""Checks on labelled clips."""

import numpy as np


def assert_labels(clips, expected):
    found = [heads for clip in clips for heads in clip.heads.values()]
    assert sum(map(len, expected)) > 0
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)
