import time
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from footage import encode, save, texture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mopn import IncompleteError, MopnError
from mopn.video.frame import resize
from mopn.video.prefetch import prefetch
from mopn.video.source import at_most, open_source
from mopn.video.video_file import Clock

PICTURE = texture(0, blur=6)


def difference(frame, picture):
    return np.abs(frame.picture(frame.size).astype(int) - picture).mean()


def read_until_incomplete(path):
    frames = []
    with pytest.raises(IncompleteError) as failure:
        frames.extend(open_source(path))
    return frames, str(failure.value)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.avi", "libx264"),
        ("b.avi", "mpeg4"),
        ("a.webm", "libvpx-vp9"),
        ("a.h264", "libx264"),
    ],
)
def test_every_container_gives_the_same_frames_and_times(tmp_path, name, codec):
    frames = list(open_source(encode(tmp_path / name, [PICTURE] * 12, codec=codec)))
    assert [frame.index for frame in frames] == list(range(12))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 10, abs=1e-3)
    assert difference(frames[-1], PICTURE) < 6


def test_times_come_from_timestamps_and_start_at_zero(tmp_path):
    video = encode(tmp_path / "a.mkv", [PICTURE] * 4, times=[5, 5.1, 5.6, 8])
    assert [frame.time for frame in open_source(video)] == pytest.approx([0, 0.1, 0.6, 3])


@given(st.lists(st.none() | st.floats(0, 1e5), min_size=1))
def test_time_always_moves_forward(stamps):
    times = list(map(Clock(rate=25).read, stamps))
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


def test_time_goes_on_when_timestamps_start_again():
    assert list(map(Clock(rate=10).read, [50, 50.1, 0, 0.5])) == pytest.approx([0, 0.1, 0.2, 0.7])


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_phone_video_is_upright(tmp_path, degrees):
    stored = [np.rot90(PICTURE, -degrees // 90)]
    video = encode(
        tmp_path / "a.mp4", stored, prepare=lambda each: each.set_display_rotation(degrees)
    )
    (frame,) = open_source(video)
    assert difference(frame, PICTURE) < 6


def test_grey_is_the_pictures_luma_even_after_the_picture_is_replaced(tmp_path):
    luma = cv2.cvtColor(resize(PICTURE, (40, 32)), cv2.COLOR_RGB2GRAY).astype(int)
    video = encode(
        tmp_path / "a.mp4", [np.rot90(PICTURE, -1)], prepare=lambda it: it.set_display_rotation(90)
    )
    for path in (video, save(tmp_path / "a.png", PICTURE)):
        (frame,) = open_source(path)
        assert np.abs(frame.grey((40, 32)) - luma).mean() < 1.5
        assert not replace(frame, picture=lambda size: 0 * PICTURE).grey((160, 128)).any()


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    (frame,) = open_source(encode(tmp_path / "a.mp4", [PICTURE[:, ::2]], prepare=widen))
    assert difference(frame, PICTURE) < 6


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_a_truncated_video_gives_what_it_has_and_says_so(tmp_path, name, options):
    video = encode(tmp_path / name, [texture(seed) for seed in range(60)], options=options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    frames, message = read_until_incomplete(video)
    assert 15 < len(frames) < 45
    assert "incomplete" in message


@pytest.mark.parametrize("name", ["cam:1.mp4", "100% é %03d.mp4", "-a.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    encode(tmp_path / "a.mp4", [PICTURE] * 2).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(list(open_source(name))) == 2


@pytest.mark.parametrize(
    ("rate", "fps", "kept"), [(30, 30, 60), (30, 10, 20), (25, 10, 20), (10, 25, 20), (10, 0.5, 1)]
)
def test_fps_keeps_that_many_frames_a_second(tmp_path, rate, fps, kept):
    source = open_source(encode(tmp_path / "a.mkv", [PICTURE] * 2 * rate, rate=rate))
    assert len(list(at_most(source, fps))) == kept


def test_a_folder_is_read_in_natural_order_without_strays(tmp_path):
    for name in ["10.jpg", "2.JPG", "1.png"]:
        save(tmp_path / name, PICTURE)
    for stray in ["notes.txt", "._2.jpg"]:
        (tmp_path / stray).write_text("stray")
    frames = [(frame.index, frame.file, frame.time) for frame in open_source(tmp_path)]
    assert frames == [(0, "1.png", None), (1, "2.JPG", None), (2, "10.jpg", None)]
    assert [frame.time for frame in open_source(tmp_path, folder_fps=2)] == [0, 0.5, 1]


def test_a_bad_image_is_skipped_and_the_others_keep_their_indices(tmp_path):
    for name in "123":
        save(tmp_path / f"{name}.jpg", PICTURE)
    (tmp_path / "2.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:900])
    frames, message = read_until_incomplete(tmp_path)
    assert [frame.index for frame in frames] == [0, 2]
    assert "2.jpg" in message


def test_a_photograph_is_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    (frame,) = open_source(save(tmp_path / "a.jpg", np.rot90(PICTURE), exif=exif, quality=95))
    assert difference(frame, PICTURE) < 3


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    (frame,) = open_source(save(tmp_path / "a.png", PICTURE[..., 0].astype(np.uint16) * 257))
    assert difference(frame, PICTURE[..., :1]) == 0


def test_what_is_transparent_is_not_seen(tmp_path):
    (frame,) = open_source(save(tmp_path / "a.png", np.dstack([PICTURE, 0 * PICTURE[..., 0]])))
    assert difference(frame, 255) == 0


def test_prefetch_runs_ahead_but_only_so_far():
    made = []
    ahead = prefetch((made.append(number) or number for number in range(1000)), depth=3)
    assert next(ahead) == 0
    while len(made) < 4:
        time.sleep(0.01)
    time.sleep(0.05)
    ahead.close()
    assert made == [0, 1, 2, 3]


def test_prefetch_delivers_everything_before_an_error():
    def failing():
        yield from range(5)
        raise MopnError("late")

    received = []
    with pytest.raises(MopnError, match="late"):
        received.extend(prefetch(failing(), depth=3))
    assert received == list(range(5))
