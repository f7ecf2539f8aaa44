from dataclasses import replace

import numpy as np
import pytest
from footage import encode, save, texture
from hypothesis import given
from hypothesis import strategies as st

import mopn
from mopn.counting.keyframes import propagate_density
from mopn.datasets.synthetic.plaza import DEMO_SEED, Plaza
from mopn.flow.pyramid import PyramidLevel


@pytest.fixture(scope="module")
def video(plaza, tmp_path_factory):
    pictures = [plaza.picture(6 + n / 25) for n in range(50)]
    return encode(tmp_path_factory.mktemp("fluid") / "a.mp4", pictures, rate=25)


def keys(results):
    return [result.frame for result in results if result.is_key]


def test_key_frames_give_the_counts_of_every_frame(counter, video, cli):
    quick, slow = list(counter.stream(video)), list(mopn.Counter(every_frame=True).stream(video))
    assert set(np.diff(keys(quick))) <= set(range(4, 9))
    assert keys(slow) == list(range(50))
    counts = [[result.count for result in results] for results in (quick, slow)]
    assert np.mean(counts[0]) == pytest.approx(np.mean(counts[1]), rel=0.02)
    rows = cli("count", video, "--every-frame").rows
    assert [row["count"] for row in rows] == [f"{count:.3f}" for count in counts[1]]


def test_heads_move_with_the_people_between_key_frames(counter, plaza, video):
    results = list(counter.stream(video))
    *_, start, end = keys(results)
    key, last = results[start], results[end - 1]
    truth = plaza.heads(6 + last.time)

    def miss(result):
        return np.median(np.linalg.norm(result.heads[:, None] - truth, axis=2).min(axis=1))

    assert (key.is_key, last.is_key) == (True, False)
    assert miss(last) < 0.7 * miss(key)


@pytest.mark.parametrize("change", ["lights out", "everyone gone", "time lapse"])
def test_a_changed_picture_is_counted_at_once(counter, plaza, tmp_path, change):
    after = {
        "lights out": np.zeros((480, 640, 3), np.uint8),
        "everyone gone": Plaza(DEMO_SEED, walkers=0).picture(6),
        "time lapse": plaza.picture(9),
    }[change]
    *_, before, last = counter.stream(
        encode(tmp_path / "a.mp4", [plaza.picture(6)] * 2 + [after], rate=25)
    )
    assert (before.is_key, last.is_key) == (False, True)
    assert last.count == pytest.approx(counter.count(after).count, rel=0.15, abs=0.5)


def test_images_without_times_are_all_key_frames(counter, plaza, tmp_path):
    for number in range(3):
        save(tmp_path / f"{number}.png", plaza.picture(6 + number / 25))
    assert keys(counter.stream(tmp_path)) == [0, 1, 2]
    assert keys(counter.stream(tmp_path, folder_fps=25)) == [0]


def test_changing_a_result_does_not_change_the_next(counter, video):
    results = counter.stream(video)
    first = next(results)
    first.density[:] = 0
    assert next(results).count == pytest.approx(first.count)


@given(st.integers(0, 1000), st.floats(0, 30), st.sampled_from([1, 2]), st.sampled_from([3, 0, 40]))
def test_carrying_keeps_everybody(seed, spread, coarser, chest_offset):
    rng = np.random.default_rng(seed)
    density = rng.random((24, 32), np.float32) ** 20
    flow = rng.normal(0, spread, (24 // coarser, 32 // coarser, 2)).astype("f4")
    after = propagate_density(density, flow, chest_offset)
    assert after.shape == density.shape
    assert after.min() >= 0
    assert after.sum() == pytest.approx(density.sum(), rel=1e-4)


@given(st.integers(-4, 4), st.integers(-4, 4))
def test_two_steps_of_flow_add_up(first, second):
    start = texture(0)[..., 0].copy()
    middle, end = np.roll(start, first, axis=1), np.roll(start, (second, first), axis=(0, 1))
    step = PyramidLevel(middle, start, np.full((128, 160, 2), (-first, 0), np.float32))
    both = step.then(replace(step, image=end, flow=np.full_like(step.flow, (0, -second))))
    assert not both.mismatch[4:-4, 4:-4].any()
