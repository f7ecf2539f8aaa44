from fractions import Fraction

import markers
import numpy as np
import pytest
from footage import decode, encode, save

from mopn.video.frame import resize

pytestmark = pytest.mark.usefixtures("fake_engines")


def test_heat_is_on_the_heads_and_nowhere_else(cli, marked_clip, tmp_path):
    cli("count", marked_clip, "--video", tmp_path / "o.mp4")
    heads = markers.five_people(10)
    _, overlay = decode(tmp_path / "o.mp4")[10]
    change = np.abs(overlay.astype(int) - markers.picture(heads)).mean(axis=2)
    x, y = heads.T
    assert change[y, x].min() > 40
    assert np.median(change) < 4
    assert change[-10, 150] > 40  # the banner


@pytest.mark.parametrize(
    ("timing", "times"),
    [
        ({"times": [0, 0.04, 0.5, 1.7]}, [0, 0.04, 0.5, 1.7]),
        ({"rate": Fraction(30000, 1001)}, [0, 0.03337, 0.06673, 0.1001]),
    ],
)
def test_the_overlay_keeps_the_sources_times(cli, tmp_path, timing, times):
    cli(
        "count",
        encode(tmp_path / "a.mp4", [markers.picture(5)] * 4, **timing),
        "--video",
        tmp_path / "o.mp4",
    )
    assert [time for time, _ in decode(tmp_path / "o.mp4")] == pytest.approx(times, abs=1e-4)


@pytest.mark.parametrize("first", [(801, 601), (9, 2000), (2000, 9)])
def test_odd_and_mixed_sizes_share_one_video(cli, tmp_path, first):
    for number, size in enumerate([first, (300, 500), (2500, 700), (1, 900)]):
        save(tmp_path / "stills" / f"{number}.png", resize(markers.picture(5), size))
    assert cli("count", tmp_path / "stills", "--video", tmp_path / "o.mp4").status == 0
    assert [time for time, _ in decode(tmp_path / "o.mp4")] == [0, 0.5, 1, 1.5]
