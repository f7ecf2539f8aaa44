"""The development sets, which the default model never trained on."""

import os
import tempfile
from pathlib import Path

import numpy as np
import tomlkit

import mopn
from mopn.annotations.policy import HEAD_IN_BODY

VIDEOS = {
    "PETS-S2L1": ("pets2009/S2L1.avi", "pets2009/S2L1.gt.txt"),
    "PETS-S2L2": ("pets2009/S2L2.mp4", "pets2009/S2L2.gt.txt"),
    "TUD": ("tud/stadtmitte.mp4", "tud/stadtmitte.gt.txt"),
}


def data_folder():
    if "MOPN_DATA" not in os.environ:
        raise SystemExit("Set MOPN_DATA to the folder that holds mall, pets2009 and tud.")
    return Path(os.environ["MOPN_DATA"])


def scene_of(**entries):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "scene.toml")).write_text(tomlkit.dumps(entries))
        return mopn.Scene(file)


def labelled_heads(name):
    return labelled_points(name, HEAD_IN_BODY)


def labelled_points(name, down):
    """Rows of frame (from 0), identity, x and y. `down` is 0 at a body's top, 1 at its feet."""
    boxes = np.loadtxt(data_folder() / VIDEOS[name][1], delimiter=",", usecols=range(6))
    frame, identity, left, top, width, height = boxes[boxes[:, 0].argsort(kind="stable")].T
    return np.column_stack([frame - 1, identity, left + width / 2, top + down * height])
