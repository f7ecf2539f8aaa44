import cv2
import numpy as np
import pytest

from mopn.drawing.text import render_tag, undrawable


@pytest.mark.parametrize("pair", ["ΣΩ", "жщ", "站台", "승강", "のホ", "رص", "שע", "पल", "ชล"])
def test_every_script_has_its_own_glyphs(pair):
    one, other, unknown = (render_tag([char], 30) for char in (*pair, "?"))
    assert undrawable(pair) == ""
    assert not any(np.array_equal(one, each) for each in (other, unknown))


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
