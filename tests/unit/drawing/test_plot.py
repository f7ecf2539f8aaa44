import copy
import io
import pickle
import tracemalloc

import markers
import numpy as np
import pytest
from footage import encode
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import box, result_with

import mopn
from mopn.counting import snapshot
from mopn.video.images import to_jpeg


def difference(image, picture):
    return np.abs(np.asarray(image).astype(int) - picture).max(axis=2)


def test_each_kept_result_plots_its_own_frame_with_heat_on_its_people(fake_counter):
    pictures = [markers.picture([(100 + 100 * n, 300)], ground=n) for n in range(4)]
    results = [*fake_counter.stream(mopn.Frames(pictures, fps=1)), fake_counter.count(pictures[0])]
    for result, picture in zip(results, [*pictures, pictures[0]], strict=True):
        change = difference(result.plot(), picture)
        x, y = result.heads[0].astype(int)
        assert change[:200].mean() < 2
        assert change[y, x] > 60


def test_kept_results_hold_far_less_than_their_frames(fake_counter):
    picture = markers.picture(3, (1920, 1080), diameter=36)
    tracemalloc.start()
    try:
        results = list(fake_counter.stream(mopn.Frames([picture] * 6, fps=10)))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held / len(results) < picture.nbytes / 8


@pytest.fixture
def compressed(monkeypatch):
    """Has an entry for each frame that was made a JPEG."""
    calls = []
    monkeypatch.setattr(snapshot, "to_jpeg", lambda *given: calls.append(1) or to_jpeg(*given))
    return calls


@pytest.mark.parametrize("name", ["0.mp4", "0.avi", "0.ts", "videos", "images"])
def test_kept_results_of_files_read_their_own_frames_again(
    fake_counter, compressed, tmp_path, name
):
    greys = range(30, 130, 4)
    pictures = [np.full((96, 128, 3), grey, np.uint8) for grey in greys]
    source = tmp_path / name
    if name == "images":
        source.mkdir()
        for index, picture in enumerate(pictures):
            Image.fromarray(picture).save(source / f"{index}.png")
    elif name == "videos":
        source.mkdir()
        encode(source / "1.mp4", pictures[:15], rate=2)
        encode(source / "2.mp4", pictures[15:], rate=2)
    else:
        encode(source, pictures, rate=2)
    results = list(fake_counter.stream(source))
    assert len(compressed) == 2
    shown = [np.asarray(result.plot())[5, 5, 1] for result in results]
    assert shown == pytest.approx(list(greys), abs=1.5)


def test_a_loop_over_single_images_compresses_none(fake_counter, compressed):
    for _ in range(5):
        result = fake_counter.count(markers.picture(1))
    assert (round(result.count), compressed) == (1, [])


def test_a_loop_that_keeps_no_result_compresses_no_frame_but_its_last(fake_counter, compressed):
    scene = mopn.Scene({"size": (640, 480), "zone": [{"name": "a", "polygon": box(0, 0, 99, 99)}]})
    frames = mopn.Frames([markers.picture(1)] * 8, fps=10)
    assert [each.result.frame for each in scene.read(fake_counter.stream(frames))] == [*range(8)]
    assert len(compressed) <= 2


def test_a_copy_keeps_the_picture_and_a_pickle_does_not(fake_counter):
    result = fake_counter.count(markers.picture([(300, 300)]))
    assert copy.deepcopy(result).plot() == result.plot()
    heat_alone = np.asarray(pickle.loads(pickle.dumps(result)).plot())
    assert (heat_alone[:200].any(), heat_alone[300, 300].any()) == (False, True)


def test_a_plot_can_be_blurred(fake_counter):
    result = fake_counter.count(markers.picture(0))
    sharp, blurred = (np.asarray(result.plot(privacy=each))[:400] for each in ("off", "blur"))
    assert blurred.std() < sharp.std() / 3
    with pytest.raises(mopn.MopnError, match="one of blur, background, off"):
        result.plot(privacy=True)


def test_a_reading_plots_its_scene_and_jupyter_shows_both():
    scene = mopn.Scene({"size": (640, 480), "zone": [{"name": "a", "polygon": box(9, 9, 99, 99)}]})
    (reading,) = scene.read([result_with([(300, 300)])])
    for shown, has_outline in ((reading, True), (reading.result, False)):
        in_jupyter = Image.open(io.BytesIO(shown._repr_png_()), formats=["PNG"])
        for image in (shown.plot(), in_jupyter):
            assert np.asarray(image)[:100, :100].any() == has_outline


@given(st.tuples(st.integers(1, 700), st.integers(1, 700)))
def test_a_plot_has_its_frames_size(size):
    assert result_with([(300, 300)], size=size).plot().size == size
