"""Turned and squeezed cameras. How well the shipped models tell is in `test_accuracy.py`."""

import markers
import numpy as np
import pytest
from fake_engine import FakePoseEngine
from hypothesis import given, settings
from hypothesis import strategies as st

from mopn.counting.derived import place
from mopn.counting.letterbox import CroppedFrame
from mopn.counting.pipeline import count_frames
from mopn.counting.pose import Appearance, Pose, better_pose
from mopn.model.spec import PoseSearch
from mopn.video.frame import Frame, resize
from mopn.video.sizing import Sizing

CHANGES = {
    "left": np.rot90,
    "right": lambda picture: np.rot90(picture, 3),
    "upside down": lambda picture: np.rot90(picture, 2),
    "half width": lambda picture: resize(picture, (320, 480)),
    "half height": lambda picture: resize(picture, (640, 240)),
    "left, at half width": lambda picture: np.rot90(resize(picture, (320, 480))),
}


def counted(pictures, engine=None):
    frames = markers.frames([np.ascontiguousarray(each) for each in pictures])
    return [result for _, result in count_frames(frames, engine or FakePoseEngine())]


def centre_of_marker(picture):
    rows, columns = np.nonzero(picture[..., 0].astype(int) - picture[..., 1] > 100)
    return np.array([columns.mean(), rows.mean()]) + 0.5


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_everyone_is_counted_from_the_first_frame(change):
    pictures = [change(markers.picture(markers.five_people(n), diameter=16)) for n in range(5)]
    results = counted(pictures)
    assert [result.count for result in results] == pytest.approx([5] * 5)
    assert {result.size for result in results} == {pictures[0].shape[1::-1]}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_heads_and_flow_are_given_in_the_sources_own_frame(change):
    pictures = [change(markers.picture([(200 + 8 * n, 120)], diameter=24)) for n in range(2)]
    before, after = map(centre_of_marker, pictures)
    engine = FakePoseEngine()
    eager = engine.spec.scale.pose.model_copy(update={"min_extra_people": 0.1})
    engine.spec = engine.spec.with_scale(pose=eager).on_every_frame()
    _, result = counted(pictures, engine)
    assert result.count == pytest.approx(1)
    assert np.linalg.norm(result.heads[0] - after) < 5
    speeds = np.linalg.norm(result.flow, axis=2)
    fastest = np.median(result.flow[speeds > 0.7 * speeds.max()], axis=0)
    assert np.linalg.norm(fastest - (after - before)) < 0.4 * np.linalg.norm(after - before)


def test_a_camera_that_starts_empty_is_set_upright_when_people_come():
    crowd = np.rot90(markers.picture(8, diameter=16))
    results = counted([np.rot90(markers.picture(0))] * 3 + [crowd] * 66)
    assert (results[0].count, results[-1].count) == (0, pytest.approx(8))


def test_a_proven_pose_is_not_tried_again_while_nobody_is_there():
    engine = FakePoseEngine()
    counted([markers.picture(16)] * 12 + [markers.picture(0)] * 50, engine)
    assert sum(width < height for width, height in engine.extracted) == 2  # one trial of each side


def test_a_fixed_size_keeps_the_search_for_a_pose():
    engine = FakePoseEngine()
    engine.spec = engine.spec.with_sizing(Sizing.of(640 * 480))
    (result,) = counted([np.rot90(markers.picture(8, diameter=16))], engine)
    assert (result.count, result.working_size) == (pytest.approx(8), (480, 640))


@pytest.mark.parametrize(
    ("present", "turned"),
    [(Appearance(0, 0), Appearance(0.6, -1)), (Appearance(50, -0.3), Appearance(52, -0.32))],
    ids=["a faint phantom", "from above"],
)
def test_weak_evidence_turns_nothing(present, turned):
    assert better_pose(present, {Pose(1): turned}, PoseSearch()) is None


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    turns=st.integers(0, 3),
    widening=st.sampled_from([0.5, 1, 2]),
    head=st.tuples(st.integers(100, 560), st.integers(80, 400)),
)
def test_a_label_follows_its_head_into_a_cropped_and_posed_frame(turns, widening, head):
    whole = Frame.of(markers.picture([head]))
    cropped = CroppedFrame.of_margins(whole, np.array([[0.1, 0.05], [0.125, 0]]))
    posed = Pose(turns, widening).of(cropped)
    (placed,) = place(np.float32([head]) + 0.5, posed)
    assert np.linalg.norm(placed - centre_of_marker(posed.picture(posed.size))) < 2
