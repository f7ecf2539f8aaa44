"""The search for a working size. How well the shipped model serves it is in `test_accuracy.py`."""

import markers
import numpy as np
import pytest
from fake_engine import FakeEngine, find_markers

from mopn.counting.scale import working_scale
from mopn.counting.stream import count_still
from mopn.video.frame import Frame, resize

LARGE = (1280, 960)
USUAL = (640, 480)


def count_alone(picture):
    return count_still(Frame.of(picture), FakeEngine())


def tiny_crowd(people=24):
    """People of 30 pixels at the usual size, where the engine wants 46 at least."""
    return markers.picture(people, LARGE, diameter=10)


@pytest.mark.parametrize("size", [(320, 240), USUAL, LARGE])
def test_people_who_suit_the_usual_size_keep_it_at_any_resolution(size):
    result = count_alone(resize(markers.picture(9, LARGE, diameter=24), size))
    assert (result.working_size, result.count) == (USUAL, 9)


def test_large_people_are_reduced_and_small_ones_enlarged():
    near = count_alone(markers.picture([(160, 100), (480, 100)], diameter=40))
    far = count_alone(tiny_crowd())
    assert (near.working_size, near.count) == ((352, 256), 2)
    assert (900 < far.working_size[0] < 1100, far.count) == (True, 24)


def test_people_too_small_to_see_at_the_usual_size_are_found():
    picture = markers.picture(24, LARGE, diameter=4)
    assert len(find_markers(resize(picture, USUAL))[0]) == 0
    assert count_alone(picture).count == 24


def test_an_empty_picture_keeps_the_usual_size():
    result = count_alone(tiny_crowd(0))
    assert (result.working_size, result.count) == (USUAL, 0)


def widths_of(pictures):
    """The working width for each key frame of a stream in which they are eight frames apart."""
    scale = working_scale(FakeEngine())
    first, *others = map(Frame.of, pictures)
    features = [scale.start_scene(first), *(scale.continue_scene(each, 8) for each in others)]
    return [each.working_size[0] for each in features]


def test_lasting_evidence_changes_a_streams_size_once():
    widths = widths_of([tiny_crowd(0)] + [tiny_crowd()] * 8)
    assert widths[:3] == [640] * 3
    assert widths[-1] > 900
    assert np.count_nonzero(np.diff(widths)) == 1


def test_one_odd_frame_does_not_change_it():
    usual = markers.picture(9, LARGE, diameter=24)
    assert widths_of([usual, usual, tiny_crowd(), usual, usual]) == [640] * 5


@pytest.mark.parametrize("start", [0, 8, 14, 24, 60], ids="first people of {} pixels".format)
def test_the_size_settles_on_one_value_from_any_start(start):
    first = markers.picture(9, LARGE, diameter=start) if start else tiny_crowd(0)
    scene = tiny_crowd(9)
    assert widths_of([first] + [scene] * 24)[-1] == widths_of([scene])[0] > 640
