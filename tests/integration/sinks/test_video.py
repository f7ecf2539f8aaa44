import os
import subprocess
import sys
from fractions import Fraction

import cv2
import numpy as np
import pytest
from footage import decode, encode, save

from mopn.drawing.heat import draw_heat
from mopn.drawing.text import render_tag, undrawable
from mopn.video.frame import resize


def test_heat_is_on_the_heads_and_nowhere_else(cli, clip, plaza, tmp_path):
    cli("count", clip, "--video", tmp_path / "o.mp4")
    change = np.abs(decode(tmp_path / "o.mp4")[10][1].astype(int) - plaza.picture(1)).mean(axis=2)
    x, y = plaza.heads(1).astype(int).T
    assert np.median(change[y, x]) > 40
    assert np.median(change) < 4
    assert change[-10, 150] > 40  # the banner


def test_a_colour_means_the_same_in_every_frame():
    picture, density = np.zeros((64, 64, 3), np.uint8), np.zeros((16, 16), np.float32)
    density[2:5, 2:5] = 0.05
    calm = draw_heat(picture, density, 16**2)
    density[12, 12] = 9
    assert calm[12, 12].any()
    assert (draw_heat(picture, density, 16**2)[:32] == calm[:32]).all()


@pytest.mark.parametrize(
    ("timing", "times"),
    [
        ({"times": [0, 0.04, 0.5, 1.7]}, [0, 0.04, 0.5, 1.7]),
        ({"rate": Fraction(30000, 1001)}, [0, 0.03337, 0.06673, 0.1001]),
    ],
)
def test_the_overlay_keeps_the_sources_times(cli, plaza, tmp_path, timing, times):
    cli(
        "count",
        encode(tmp_path / "a.mp4", [plaza.picture(0)] * 4, **timing),
        "--video",
        tmp_path / "o.mp4",
    )
    assert [time for time, _ in decode(tmp_path / "o.mp4")] == pytest.approx(times, abs=1e-4)


@pytest.mark.parametrize("first", [(801, 601), (9, 2000), (2000, 9)])
def test_odd_and_mixed_sizes_share_one_video(cli, plaza, tmp_path, first):
    for number, size in enumerate([first, (300, 500), (2500, 700), (1, 900)]):
        save(tmp_path / "stills" / f"{number}.png", resize(plaza.picture(5), size))
    assert cli("count", tmp_path / "stills", "--video", tmp_path / "o.mp4").status == 0
    assert [time for time, _ in decode(tmp_path / "o.mp4")] == [0, 0.5, 1, 1.5]


def test_a_browser_plays_it_to_the_end(cli, clip, page, tmp_path):
    cli("count", clip, "--video", tmp_path / "o.mp4")
    (tmp_path / "page.html").write_text('<video src="o.mp4" muted autoplay></video>')
    page.goto((tmp_path / "page.html").as_uri())
    page.wait_for_function("document.querySelector('video').ended")
    played = page.eval_on_selector("video", "v => [v.videoWidth, v.videoHeight, v.duration]")
    assert played == [640, 480, pytest.approx(2)]


def ink_of(text):
    """The rendered text, without the blank columns at its sides."""
    ink = render_tag([text], 40)
    left, _, width, _ = cv2.boundingRect(ink)
    return ink[:, left : left + width]


def position_in(name, word):
    """The x at which `word`, rendered alone, is found in the rendered `name`."""
    scores = cv2.matchTemplate(render_tag([name], 40), ink_of(word), cv2.TM_CCOEFF_NORMED)[0]
    assert scores.max() > 0.8, f"{word} is not drawn in {name} as it is alone"
    return scores.argmax()


@pytest.mark.parametrize(
    ("name", "left_to_right"),
    [
        ("Łuk Ωμέγα Вход ბაქანი ชานชาลา क्षेत्र 站台 ホーム 승강장", slice(None)),
        ("رصيف 站台 שער", slice(None, None, -1)),
    ],
)
def test_one_name_may_mix_scripts_and_runs_in_its_own_direction(name, left_to_right):
    assert undrawable(name) == ""
    positions = [position_in(name, word) for word in name.split()[left_to_right]]
    assert (np.diff(positions) > 0).all()


def test_arabic_letters_are_joined_and_devanagari_ones_fused():
    def pieces(text):
        return cv2.connectedComponents((ink_of(text) > 100).astype(np.uint8))[0] - 1

    assert pieces("سلم") == 1
    assert ink_of("क्ष").shape[1] < 0.7 * ink_of("कष").shape[1]


@pytest.mark.filterwarnings("error")
def test_a_character_that_no_font_has_is_reported_and_drawn_as_a_question_mark():
    assert undrawable("m² 站ந站ந") == "ந"
    assert np.array_equal(render_tag(["站ந"], 30), render_tag(["站?"], 30))


def test_names_need_no_system_font_and_latin_ones_load_no_font_library(tmp_path):
    script = """
import sys
from mopn.drawing.text import render_tag, undrawable
assert render_tag(["Café", "1.25/m²"], 20).any() and not undrawable("Café")
assert "matplotlib" not in sys.modules
assert render_tag(["站台"], 20).any() and not undrawable("Ωжرשपชბ站の승")
"""
    bare = {"MPL_IGNORE_SYSTEM_FONTS": "1", "MPLCONFIGDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | bare, check=True)
