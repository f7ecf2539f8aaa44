"""Extreme numbers, extreme shapes and a lack of memory give a result, or one line."""

import cv2
import markers
import numpy as np
import pytest
from commands import train_command
from footage import decode, save
from PIL import Image
from scenes import scene

from mopn import MopnError
from mopn.sinks.run import Run

pytestmark = pytest.mark.usefixtures("fake_engines")
HUGE = "9" * 30


@pytest.fixture
def stills(tmp_path):
    for number in range(3):
        save(tmp_path / "stills" / f"{number}.png", markers.picture(5))
    return tmp_path / "stills"


@pytest.mark.parametrize(
    ("rate", "times"),
    [
        (1e-9, [0, 0.5, 1]),
        (0.0000116, [0, 0.5, 1]),
        (1 / 20_000, [0, 20_000, 40_000]),
        (1 / 3600, [0, 3600, 7200]),
        (1e9, [0, 1 / 90_000, 2 / 90_000]),
    ],
)
def test_an_overlay_plays_at_any_rate(cli, stills, tmp_path, rate, times):
    outputs = ("--video", tmp_path / "o.mp4", "--report", tmp_path / "r.html")
    outcome = cli("count", stills, "--folder-fps", rate, *outputs)
    assert outcome.status == 0
    assert float(outcome.rows[1]["time"]) == pytest.approx(1 / rate, abs=1e-3)
    assert [time for time, _ in decode(tmp_path / "o.mp4")] == pytest.approx(times)


@pytest.mark.parametrize(("fps", "rows"), [(1e308, 20), (5e-324, 1)])
def test_any_limit_on_the_rate_works(cli, marked_clip, tmp_path, fps, rows):
    outcome = cli("count", marked_clip, "--fps", fps, "--video", tmp_path / "o.mp4")
    assert (outcome.status, len(outcome.rows), len(decode(tmp_path / "o.mp4"))) == (0, rows, rows)


@pytest.mark.parametrize("option", ["--folder-fps", "--megapixels", "--threads"])
@pytest.mark.parametrize("value", ["1e308", "5e-324", "inf", "nan", "0", "-1", HUGE])
def test_a_number_out_of_range_is_refused(cli, stills, option, value):
    assert cli("count", stills, f"{option}={value}").refused("mopn: ", status=2)


@pytest.mark.parametrize(
    ("option", "value"), [("--epochs", "1e308"), ("--epochs", "5e-324"), ("--seed", HUGE)]
)
def test_training_refuses_a_number_out_of_range(cli, tmp_path, option, value):
    command = train_command(tmp_path, tmp_path / "a.mopn", option, value)
    assert cli(*command).refused(option, status=2)


@pytest.mark.parametrize("size", [(60_000, 1), (1, 60_000), (70_000, 40), (1, 1)])
def test_a_picture_of_any_shape_is_drawn(cli, tmp_path, size):
    Image.new("RGB", size, "grey").save(image := tmp_path / "a.png")
    scene(
        tmp_path, size=list(size), zone=[{"name": "all", "polygon": [[0, 0], [size[0], 0], size]}]
    )
    options = (image, "--model", "fast", "--scene", tmp_path / "scene.toml")
    outputs = ("--video", tmp_path / "o.mp4", "--report", tmp_path / "r.html")
    assert cli("count", *options, *outputs).status == 0
    assert len(decode(tmp_path / "o.mp4")) == 1
    assert cli("preview", *options, "-o", tmp_path / "p.jpg").status == 0


def refused_graph():
    raise MopnError("cannot run the model") from RuntimeError("Failed to allocate 9 bytes")


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.empty(2**60, np.uint8),
        lambda: cv2.resize(np.zeros((2, 2, 4)), (2**24, 2**24)),
        refused_graph,
    ],
    ids=["numpy", "OpenCV", "OpenVINO"],
)
def test_a_lack_of_memory_is_named(cli, marked_clip, monkeypatch, allocate):
    monkeypatch.setattr(Run, "add", lambda *_: allocate())
    assert cli("count", marked_clip).refused("out of memory")


def test_a_files_name_is_not_taken_for_a_lack_of_memory(cli, tmp_path):
    assert cli("count", tmp_path / "out of memory.mp4").refused("No such file")
