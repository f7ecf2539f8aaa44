"""How well the shipped model counts rendered crowds. New weights may change these results."""

import cv2
import numpy as np
import pytest
from footage import encode
from paths import SHIPPED_MODEL
from pipeline import keys
from scenes import scene

import mopn
from mopn.arrays import pixel_grid
from mopn.counting.keyframes import select_keyframes
from mopn.datasets.synthetic.plaza import Plaza
from mopn.flow.estimator import dis
from mopn.video.frame import Frame, resize


def test_a_rendered_crowd_is_counted(counter, plaza):
    assert counter.count(plaza.picture(6)).count == pytest.approx(len(plaza.heads(6)), rel=0.2)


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
        "empty plaza": Plaza(0, people=0).picture(0),
    }
    assert counter.count(pictures[kind]).count < 0.5


def test_the_trained_models_output_depends_on_the_flow(counter, plaza):
    """A panning camera: the same frames with no flow, or a reversed one, give other heat."""
    engine = counter.engine()
    scene = np.pad(plaza.picture(6), [(0, 0), (0, 8), (0, 0)], "edge")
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


@pytest.fixture(scope="module")
def video(plaza, tmp_path_factory):
    pictures = [plaza.picture(6 + n / 25) for n in range(50)]
    return encode(tmp_path_factory.mktemp("fluid") / "a.mp4", pictures, rate=25)


def test_key_frames_give_the_counts_of_every_frame(counter, video):
    quick = list(counter.stream(video))
    slow = list(mopn.Counter(SHIPPED_MODEL, every_frame=True).stream(video))
    assert set(np.diff(keys(quick))) <= set(range(4, 9))
    assert keys(slow) == list(range(50))
    counts = [[result.count for result in results] for results in (quick, slow)]
    assert np.mean(counts[0]) == pytest.approx(np.mean(counts[1]), rel=0.02)


def test_heads_move_with_the_people_between_key_frames(counter, plaza, video):
    results = list(counter.stream(video))
    *_, start, end = keys(results)
    key, last = results[start], results[end - 1]
    truth = plaza.heads(6 + last.time)

    def miss(result):
        return np.median(np.linalg.norm(result.heads[:, None] - truth, axis=2).min(axis=1))

    assert (key.is_key, last.is_key) == (True, False)
    assert miss(last) < 0.7 * miss(key)


def distant_crowd(people=150):
    """People of 10 to 22 pixels at 640x480."""
    return Plaza(0, (1600, 1200), people, height_share=0.046)


def test_one_scene_gives_one_count_at_any_resolution(counter):
    picture = Plaza(0, (3840, 2160)).picture(7)
    results = [
        counter.count(resize(picture, (height * 16 // 9, height)))
        for height in (480, 720, 1080, 2160)
    ]
    assert len({result.working_size for result in results}) == 1
    assert [result.count for result in results] == pytest.approx([results[-1].count] * 4, rel=0.05)


def test_the_size_follows_the_people_not_the_pixels(counter):
    near, far = Plaza(0, (1600, 1200), 9, height_share=0.7), distant_crowd()
    small, large = counter.count(near.picture(3)), counter.count(far.picture(40))
    assert small.working_size[0] < 640 < 900 < large.working_size[0]
    assert large.count == pytest.approx(len(far.heads(40)), rel=0.25)


def test_a_stream_that_starts_empty_finds_its_size_and_then_holds_it(counter, tmp_path):
    empty, crowd = distant_crowd(0).picture(0), distant_crowd().picture(40)
    video = encode(
        tmp_path / "a.avi",
        [empty] * 4 + [crowd] * 66,
        codec="mjpeg",
        prepare=lambda stream: (
            setattr(stream, "pix_fmt", "yuvj420p") or setattr(stream, "bit_rate", 10**8)
        ),
    )
    widths = [result.working_size[0] for result in counter.stream(video)]
    assert widths[0] == 640
    assert widths[-1] > 900
    assert np.count_nonzero(np.diff(widths)) == 1


@pytest.mark.parametrize(
    "change",
    [np.rot90, lambda each: np.rot90(each, 2), lambda each: resize(each, (320, 480))],
    ids=["on its side", "upside down", "half width"],
)
def test_a_turned_or_squeezed_camera_gets_the_same_count(counter, plaza, change):
    picture = plaza.picture(6)
    assert counter.count(change(picture)).count == pytest.approx(
        counter.count(picture).count, rel=0.15
    )


def test_heads_are_found_on_the_people(counter, clip, plaza):
    _, result = counter.stream(clip, fps=1)
    misses = np.linalg.norm(result.heads[:, None] - plaza.heads(1), axis=2).min(axis=1)
    assert np.median(misses) < 3


def test_the_demo_says_it_is_rendered_and_counts_it_well(cli, tmp_path):
    outcome = cli("demo", "--folder", tmp_path)
    assert "rendered" in outcome.err
    assert f"Overlay: {tmp_path / 'overlay.mp4'}" in outcome.err
    assert float(outcome.err.split("Mean absolute error: ")[1].split(".\n")[0]) < 3
    assert cli("demo", tmp_path / "overlay.mp4", "--folder", tmp_path).refused(
        "also an input", status=2
    )


@pytest.mark.parametrize("fps", [15, 5])
def test_the_default_model_counts_people_across_a_line(cli, tmp_path, fps):
    plaza, times = Plaza(0, people=24), 5 + np.arange(90) / 15
    video = encode(tmp_path / "a.mp4", [plaza.picture(time) for time in times], rate=15)
    x = np.array([plaza._feet_and_heights(time)[0][:, 0] for time in times]) - 320
    passed = (x[1:] * x[:-1] < 0) & (abs(x[1:]) < 50)
    truth = [(passed & (x[1:] > 0)).sum(), (passed & (x[1:] < 0)).sum()]
    scene(tmp_path, line=[{"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 0]}])
    options = ("--scene", tmp_path / "scene.toml", "--fps", fps, "--model", SHIPPED_MODEL)
    last = cli("count", video, *options).rows[-1]
    assert min(truth) >= 3
    assert [int(last["gate_in"]), int(last["gate_out"])] == pytest.approx(truth, abs=1)


def test_the_default_model_counts_nothing_for_a_swaying_crowd(counter, plaza, tmp_path):
    picture, places = plaza.picture(7), pixel_grid((640, 480))
    sways = [
        6 * np.sin(n / 3 + places[..., 1:] / 150, dtype=np.float32) * np.float32([1, 0])
        for n in range(60)
    ]
    video = encode(
        tmp_path / "a.mp4", [cv2.remap(picture, places + sway, None, 1) for sway in sways], rate=5
    )
    lines = [
        {"name": f"{n}", "points": [[x, 0], [x, 480]], "inside": [-9, 0]}
        for n, x in enumerate(plaza.heads(7)[:10, 0].tolist())
    ]
    *_, last = scene(tmp_path, line=lines).read(counter.stream(video))
    assert list(last.lines.values()) == [(0, 0)] * 10


@pytest.mark.parametrize(("pixels", "within"), [("yuv420p", 0.03), ("gray", 0.1)])
def test_compression_and_night_vision_hardly_change_a_count(
    counter, plaza, tmp_path, pixels, within
):
    picture = plaza.picture(8)
    settings = {"crf": "16", "color_range": "pc" if pixels == "gray" else "tv"}
    (result,) = counter.stream(
        encode(tmp_path / "a.mkv", [picture], pixels=pixels, settings=settings)
    )
    assert result.count == pytest.approx(counter.count(picture).count, rel=within)
