"""Fixtures that the commands for labelled footage share."""

from types import SimpleNamespace

import layouts
import numpy as np
import pytest
from commands import train_command
from footage import encode

from mopn.cli.main import run
from mopn.datasets.synthetic.plaza import Plaza


@pytest.fixture(scope="session")
def mall(tmp_path_factory):
    """A tiny data set in Mall's layout: ten frames to train on, and fifteen to test on."""
    root = tmp_path_factory.mktemp("mall")
    return SimpleNamespace(root=root, heads=layouts.mall(root, frames=25))


@pytest.fixture(scope="session")
def trained(mall, tmp_path_factory):
    """A model file that was trained on it for five epochs."""
    output = tmp_path_factory.mktemp("trained") / "a.mopn"
    assert run(train_command(mall.root, output, "--epochs", 5)) == 0
    return output


@pytest.fixture(scope="session")
def camera(tmp_path_factory):
    """It is mounted upside down, which the default model has never seen."""
    plaza, times = Plaza(0, (320, 240), 24, height_share=0.33), 3 + np.arange(40) / 4
    video = tmp_path_factory.mktemp("camera") / "a.mp4"
    encode(video, [plaza.picture(time)[::-1] for time in times], rate=4)
    return SimpleNamespace(
        video=video, heads=[plaza.heads(time) * (1, -1) + (0, 240) for time in times]
    )
