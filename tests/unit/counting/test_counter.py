import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from footage import encode, save
from PIL import Image

import mopn
from mopn.counting.keyframes import select_keyframes
from mopn.datasets.synthetic.plaza import Plaza
from mopn.engines.openvino import OpenVinoEngine, ov
from mopn.flow.estimator import dis
from mopn.model.file import DEFAULT_MODEL, ModelFile
from mopn.video.frame import Frame, resize


def test_a_path_a_pil_image_and_an_array_count_the_same(counter, plaza, tmp_path):
    picture = plaza.picture(6)
    path = save(tmp_path / "a.png", picture)
    opaque = np.dstack([picture, np.full_like(picture[..., 0], 255)])
    forms = [path, str(path), Image.fromarray(picture), picture, opaque, np.asfortranarray(picture)]
    (count,) = {counter.count(form).count for form in forms}
    assert count == pytest.approx(len(plaza.heads(6)), rel=0.2)


def test_a_model_is_named_by_a_string_or_a_path_with_or_without_its_keyword(plaza):
    small = {"megapixels": 0.05, "precision": "f32", "threads": 1}
    counters = [
        mopn.Counter(str(DEFAULT_MODEL), **small),
        mopn.Counter(model=DEFAULT_MODEL, **small),
    ]
    first, second = (each.count(plaza.picture(6)) for each in counters)
    assert first.count == second.count
    assert np.prod(first.working_size) < 0.06e6


@pytest.mark.parametrize(("option", "value"), [("device", "tpu"), ("precision", 8), ("threads", 0)])
def test_a_wrong_option_is_refused(option, value):
    with pytest.raises(mopn.MopnError, match=f"{option} must be"):
        mopn.Counter(**{option: value})


def test_density_is_never_negative_and_sums_to_the_count(counter, clip):
    results = list(counter.stream(clip))
    assert [(each.frame, each.time) for each in results] == [
        (n, pytest.approx(n / 10)) for n in range(20)
    ]
    for result in results:
        assert result.density.min() >= 0
        assert result.density.sum() == pytest.approx(result.count)


def test_the_density_is_on_the_heads(counter, plaza):
    density = counter.count(plaza.picture(6)).density
    cells = (np.indices(density.shape)[::-1].reshape(2, -1).T + 0.5) * 640 / density.shape[1]
    near = np.linalg.norm(cells[:, None] - plaza.heads(6), axis=2).min(axis=1) < 14
    assert near.mean() < 0.06
    assert density.ravel()[near].sum() > 0.85 * density.sum()


@pytest.mark.parametrize("kind", ["black", "grey", "white", "noise", "empty plaza"])
def test_nobody_is_counted_where_there_is_nobody(counter, kind):
    pictures = {
        "black": np.zeros((480, 640, 3), np.uint8),
        "grey": np.full((480, 640, 3), 128, np.uint8),
        "white": np.full((480, 640, 3), 255, np.uint8),
        "noise": np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8),
        "empty plaza": Plaza(0, walkers=0).picture(0),
    }
    assert counter.count(pictures[kind]).count < 0.5


def test_the_trained_models_output_depends_on_the_flow(plaza):
    """A panning camera: the same frames with no flow, or a reversed one, give other heat."""
    engine, scene = (
        OpenVinoEngine(ModelFile.read()),
        np.pad(plaza.picture(6), [(0, 0), (0, 8), (0, 0)], "edge"),
    )
    frames = [Frame.of(scene[:, left : left + 640].copy()) for left in (0, 8)]
    first, second = select_keyframes(frames, engine, dis)
    state = first.features.baseline_prediction().state
    features = second.features.features()

    def density_with(flow_factor):
        factors = np.float32([flow_factor, flow_factor, 1])[:, None, None]
        return engine.decode(features, state, [level * factors for level in second.motion]).density

    right, none, backwards = map(density_with, (1, 0, -1))
    for wrong in (none, backwards):
        assert np.abs(wrong - right).sum() > 0.05 * right.sum()


def test_flow_says_how_far_things_moved_in_the_frames_pixels(counter, plaza, tmp_path):
    scene = resize(plaza.picture(6), (1300, 980))
    save(tmp_path / "1.png", scene[:960, 12:1292])
    save(tmp_path / "2.png", scene[4:964, :1280])
    _, second = counter.stream(tmp_path)
    assert np.median(second.flow, axis=(0, 1)) == pytest.approx((12, -4), abs=1)


def test_a_cut_or_a_new_size_starts_afresh(counter, plaza, tmp_path):
    other = Plaza(7)
    pictures = [plaza.picture(5), plaza.picture(5.1), other.picture(5), other.picture(5.1)]
    pictures.append(resize(other.picture(5.2), (320, 240)))
    paths = [save(tmp_path / f"{number}.png", each) for number, each in enumerate(pictures)]
    results = list(counter.stream(tmp_path))
    fresh = [True, False, True, False, True]
    assert [result.flow is None for result in results] == fresh
    assert [
        result.count == counter.count(path).count
        for result, path in zip(results, paths, strict=True)
    ] == fresh


def test_a_long_gap_starts_afresh(counter, plaza, tmp_path):
    video = encode(tmp_path / "a.mkv", [plaza.picture(5)] * 4, times=[0, 1, 4, 4.1])
    assert [result.flow is None for result in counter.stream(video)] == [True, False, True, False]


def test_streams_share_a_counter_without_mixing(counter, clip):
    def counts(fps):
        return [result.count for result in counter.stream(clip, fps=fps)]

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(counts, [5, 2]))
    assert together == [counts(5), counts(2)]
    assert [
        each.count
        for each, _ in zip(counter.stream(clip, fps=2), counter.stream(clip), strict=False)
    ] == together[1]


def test_threads_that_start_together_compile_each_part_once(plaza, monkeypatch):
    compiled, compile_model = [], ov.Core.compile_model
    monkeypatch.setattr(
        ov.Core, "compile_model", lambda *given: compiled.append(1) or compile_model(*given)
    )
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(mopn.Counter().count, [plaza.picture(6)] * 4))
    assert (len(compiled), len({result.count for result in results})) == (2, 1)


@pytest.mark.parametrize(
    "shape", [(1, 1, 3), (3, 4000, 3), (4000, 3, 3), (2160, 3840, 3), (50, 70)]
)
def test_any_size_of_picture_is_counted(counter, shape):
    result = counter.count(np.zeros(shape, np.uint8))
    assert result.size == (shape[1], shape[0])
    assert 0 <= result.count < 0.5


@pytest.mark.parametrize(
    "array", [np.zeros((8, 8, 3)), np.zeros((3, 8, 8), "u1"), np.zeros((0, 8, 3), "u1"), None]
)
def test_a_wrong_array_is_refused(counter, array):
    with pytest.raises(mopn.MopnError, match="uint8 RGB array"):
        counter.count(array)


def test_count_refuses_a_video_and_stream_refuses_at_once(counter, clip):
    with pytest.raises(mopn.MopnError, match="stream"):
        counter.count(clip)
    with pytest.raises(mopn.MopnError, match="No such file"):
        counter.stream("missing.mp4")


def test_a_stream_that_is_let_go_leaves_no_thread(counter, clip):
    before, stream = set(threading.enumerate()), counter.stream(clip)
    next(stream)
    assert set(threading.enumerate()) - before
    stream.close()
    assert set(threading.enumerate()) <= before


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        capture_output=True,
        text=True,
        check=True,
        timeout=300,
    ).stdout


def test_counting_needs_no_torch_and_no_network_and_an_abandoned_stream_lets_python_exit(clip):
    code = """
import sys
watched = ("socket.connect", "socket.getaddrinfo", "os.fork")
sys.addaudithook(lambda event, _: event in watched and print(event))
import mopn
stream = mopn.Counter().stream(sys.argv[1])
print(next(stream).frame, next(stream).frame, {"torch", "scipy", "matplotlib"} & set(sys.modules))
"""
    assert python(code, clip) == "0 1 set()\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_memory_does_not_grow_with_the_length_of_the_video(plaza, tmp_path):
    video = encode(tmp_path / "long.mp4", [plaza.picture(5), plaza.picture(5.1)] * 125)
    code = """
import sys, mopn
for result in mopn.Counter().stream(sys.argv[1]):
    if result.frame in (50, 249):
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    early, late = (int(kilobytes) / 1024 for kilobytes in python(code, video).split())
    assert late < min(early + 12, 500)
