import markers
import numpy as np
import pytest
from fake_engine import SPEC, FakeEngine
from footage import save
from hypothesis import given
from hypothesis import strategies as st
from pipeline import keys, results_of

from mopn.counting.keyframes import propagate_density
from mopn.counting.pipeline import count_frames
from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza


def walking(frames, rate=25):
    """Two of the five people walk 4 pixels a frame."""
    pictures = [markers.picture(markers.five_people(frame / 2)) for frame in range(frames)]
    return markers.frames(pictures, rate)


@pytest.mark.parametrize(
    ("rate", "expected"), [(25, [0, 8]), (10, [0, 3, 6, 9]), (3, list(range(10)))]
)
def test_the_engine_sees_only_key_frames_and_nobody_is_lost_between_them(rate, expected):
    engine = FakeEngine()
    results = results_of(walking(10, rate), engine)
    assert keys(results) == expected
    assert len(engine.extracted) == len(expected)
    assert [result.count for result in results] == pytest.approx([5] * 10)


def test_with_every_frame_each_is_a_key_frame():
    assert keys(results_of(walking(4), FakeEngine(SPEC.on_every_frame()))) == [0, 1, 2, 3]


def test_between_key_frames_the_density_follows_the_flow():
    """By the last frame the people are 28 pixels from where the engine saw them."""
    results = results_of(walking(8), FakeEngine())
    assert keys(results) == [0]
    assert markers.misses(results[-1].heads, markers.five_people(7 / 2)).max() < 7


@pytest.mark.parametrize("change", ["lights out", "everyone gone", "time lapse"])
def test_a_changed_picture_is_counted_at_once(plaza, change):
    if change == "lights out":
        after, people = np.zeros((480, 640, 3), np.uint8), 0
    elif change == "everyone gone":
        after, people = Plaza(DEMO_SEED, people=0).picture(6), 0
    else:
        after, people = markers.stamped(plaza.picture(9), 7), 7
    pictures = [markers.stamped(plaza.picture(6), 5)] * 2 + [after]
    *_, before, last = results_of(markers.frames(pictures, rate=25), FakeEngine())
    assert (before.is_key, last.is_key) == (False, True)
    assert last.count == people


def test_images_without_times_are_all_key_frames(fake_counter, tmp_path):
    for number in range(3):
        save(tmp_path / f"{number}.bmp", markers.picture(markers.five_people(number)))
    assert keys(fake_counter.stream(tmp_path)) == [0, 1, 2]
    assert keys(fake_counter.stream(tmp_path, folder_fps=25)) == [0]


def test_changing_a_result_does_not_change_the_next():
    counted = count_frames(walking(2), FakeEngine())
    _, first = next(counted)
    first.density[:] = 0
    _, second = next(counted)
    assert (second.is_key, second.count) == (False, pytest.approx(5))


@given(st.integers(0, 1000), st.floats(0, 30), st.sampled_from([1, 2]), st.sampled_from([3, 0, 40]))
def test_carrying_keeps_everybody(seed, spread, coarser, chest_offset):
    rng = np.random.default_rng(seed)
    density = rng.random((24, 32), np.float32) ** 20
    flow = rng.normal(0, spread, (24 // coarser, 32 // coarser, 2)).astype("f4")
    after = propagate_density(density, flow, chest_offset)
    assert after.shape == density.shape
    assert after.min() >= 0
    assert after.sum() == pytest.approx(density.sum(), rel=1e-4)


def test_frames_too_far_apart_for_the_flow_are_each_decoded_alone():
    engine = FakeEngine(SPEC.model_copy(update={"max_unexplained_share": 0.5, "every_frame": True}))
    rng = np.random.default_rng(0)
    places = [rng.uniform(40, (600, 400), (24, 2)) for _ in range(3)]
    places.append(places[-1] + (4, 0))
    results = results_of(markers.frames(map(markers.picture, places)), engine)
    assert [call.state is None for call in engine.decoded] == [True, True, True, False]
    assert all(result.flow is not None for result in results[1:])
