"""Each kind of file that people bring gives the clean clip's pictures, counts and times."""

import gc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from footage import difference, encode, save, sound_track, texture

from mopn.video.frame import resize
from mopn.video.source import open_any, open_source

TIMES = [0, 0.1, 0.2, 0.3]
SMALL = texture(0, blur=6)
SETTINGS = {
    "libx264": {"preset": "superfast", "crf": "16"},
    "libx265": {"preset": "ultrafast", "crf": "14", "x265-params": "log-level=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "12", "b": "0"},
    "libsvtav1": {"preset": "11", "crf": "14"},
    "mjpeg": {"qmax": "2", "color_range": "pc"},
    "mpeg4": {"qmax": "2", "bf": "2"},
}


def film(path, pictures, codec="libx264", settings=None, **how):
    settings = SETTINGS[codec] | (settings or {})
    # Run as root, SVT-AV1 leaves its caller's thread at real-time priority, and later threads that
    # inherit it starve each other. So that thread is one that ends here.
    with ThreadPoolExecutor(1) as own:
        return own.submit(encode, path, pictures, codec=codec, settings=settings, **how).result()


def mean_count(results):
    return np.mean([result.count for result in results])


@pytest.fixture(scope="module")
def pictures(plaza):
    return [plaza.picture(8 + time) for time in TIMES]


@pytest.fixture(scope="module")
def like_clean(frozen_counter, pictures, tmp_path_factory):
    """Checks a file against the clean clip. A real network shows what a small difference costs."""
    video = film(tmp_path_factory.mktemp("clean") / "a.mp4", pictures)
    clean = mean_count(frozen_counter.stream(video))
    assert clean > 15

    def check(path, *, times=TIMES, within=0.03, levels=3.5, shown=pictures):
        """`levels` bounds the mean difference between the pictures, out of 255."""
        results = list(frozen_counter.stream(path))
        assert [result.frame for result in results] == list(range(len(times)))
        assert [result.time for result in results] == pytest.approx(times, abs=1e-3)
        assert mean_count(results) == pytest.approx(clean, rel=within)
        for frame, picture in zip(open_source(path), shown, strict=True):
            assert frame.size[0] / frame.size[1] == pytest.approx(4 / 3, rel=0.01)
            assert difference(frame, resize(picture, frame.size)) < levels

    return check


@pytest.mark.parametrize(
    ("codec", "container"),
    [
        *(("libx264", each) for each in ("mp4", "mov", "mkv", "avi", "ts", "m2ts", "h264")),
        *(("libx265", each) for each in ("mp4", "mov", "mkv", "ts", "hevc")),
        *(("libvpx-vp9", each) for each in ("webm", "mp4")),
        *(("libsvtav1", each) for each in ("webm", "mp4")),
        *(("mjpeg", each) for each in ("avi", "mov", "mkv")),
        *(("mpeg4", each) for each in ("avi", "mp4", "ts")),
    ],
)
def test_codecs_and_containers(like_clean, pictures, tmp_path, codec, container):
    colours = {"dst_color_range": "JPEG"} if codec == "mjpeg" else None
    like_clean(film(tmp_path / f"a.{container}", pictures, codec, colours=colours))


def cover(container):
    stream = container.add_stream("mjpeg", 1, {"color_range": "pc"})
    stream.width, stream.height, stream.pix_fmt = 160, 128, "yuvj420p"
    stream.disposition = av.stream.Disposition.attached_pic
    return (packet for packet in stream.encode(av.VideoFrame.from_ndarray(SMALL, "rgb24")))


@pytest.mark.parametrize(
    ("name", "track"), [("a.mp4", sound_track), ("a.mkv", sound_track), ("a.mp4", cover)]
)
def test_another_track_comes_first(like_clean, pictures, tmp_path, name, track):
    like_clean(film(tmp_path / name, pictures, first_track=track))


def test_a_phone_held_upright(like_clean, pictures, tmp_path):
    stored = [np.rot90(each) for each in pictures]
    like_clean(film(tmp_path / "a.mov", stored, prepare=lambda it: it.set_display_rotation(-90)))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_every_display_matrix_is_applied(tmp_path, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    stored = np.rot90(SMALL[:, ::-1] if mirrored else SMALL, -degrees // 90)
    (frame,) = open_source(film(tmp_path / "a.mp4", [stored], prepare=turn))
    assert difference(frame, SMALL) < 4


def pixel_aspect(ratio):
    return lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(ratio))


@pytest.mark.parametrize(("name", "width"), [("a.mp4", 720), ("a.mkv", 480), ("a.ts", 480)])
def test_pixels_that_are_not_square(like_clean, pictures, tmp_path, name, width):
    stored = [resize(each, (width, 480)) for each in pictures]
    like_clean(film(tmp_path / name, stored, prepare=pixel_aspect(Fraction(640, width))), levels=4)


def test_odd_sizes(like_clean, pictures, tmp_path):
    odd = [resize(each, (853, 639)) for each in pictures]
    like_clean(film(tmp_path / "a.webm", odd, "libvpx-vp9"))


def test_interlacing_shows_one_moment(like_clean, plaza, pictures, tmp_path):
    woven = [each.copy() for each in pictures]
    for picture, time in zip(woven, TIMES, strict=True):
        picture[1::2] = plaza.picture(8.05 + time)[1::2]
    video = film(tmp_path / "a.ts", woven, settings={"flags": "+ildct+ilme"})
    like_clean(video, within=0.1, levels=6)
    striped = np.zeros_like(SMALL)
    striped[1::2] = 255
    (frame,) = open_source(film(tmp_path / "b.ts", [striped], settings={"flags": "+ildct+ilme"}))
    assert max(frame.picture((80, 64)).max(), frame.grey((80, 64)).max()) < 8


@pytest.mark.parametrize(
    ("pixels", "tags", "colours"),
    [
        ("yuv420p10le", {}, None),
        ("yuv422p10le", {}, None),
        ("yuv444p", {}, None),
        ("yuv420p", {"color_range": "pc"}, {"dst_color_range": "JPEG"}),
        ("yuv420p", {"colorspace": "bt709"}, {"dst_colorspace": "ITU709"}),
        ("yuv420p10le", {"colorspace": "bt2020nc"}, {"dst_colorspace": "BT2020"}),
    ],
)
def test_depths_ranges_and_matrices(like_clean, pictures, tmp_path, pixels, tags, colours):
    how = {"pixels": pixels, "settings": tags, "colours": colours}
    like_clean(film(tmp_path / "a.mkv", pictures, **how))
    for colour in [(230, 30, 30), (30, 200, 30), (20, 20, 20), (235, 235, 235)]:
        (frame,) = open_source(film(tmp_path / "b.mkv", [np.full_like(SMALL, colour)], **how))
        assert np.abs(frame.picture((80, 64)).astype(int) - colour).max() <= 4


def in_hdr(picture, curve):
    """By BT.2087 and BT.2100, with white at 203 nits."""
    wider = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * cv2.transform((picture / np.float32(255)) ** 2.4, np.array(wider))
    if curve == "smpte2084":
        power = (nits / 1e4) ** (2610 / 16384)
        signal = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        scene = (nits / 1e3) ** (1 / 1.2)
        bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
    return np.rint(255 * signal).astype(np.uint8)


@pytest.mark.parametrize("curve", ["smpte2084", "arib-std-b67"])
def test_hdr(like_clean, pictures, tmp_path, curve):
    video = film(
        tmp_path / "a.mp4",
        [in_hdr(each, curve) for each in pictures],
        pixels="yuv420p10le",
        settings={"color_trc": curve, "color_primaries": "bt2020", "colorspace": "bt2020nc"},
        colours={"dst_colorspace": "BT2020"},
    )
    like_clean(video, levels=6)


@pytest.mark.parametrize("pixels", ["yuv420p", "gray"])
def test_night_vision(like_clean, pictures, tmp_path, pixels):
    grey = [np.dstack([cv2.cvtColor(each, cv2.COLOR_RGB2GRAY)] * 3) for each in pictures]
    tags = {"color_range": "pc"} if pixels == "gray" else {}
    video = film(tmp_path / "a.mkv", grey, pixels=pixels, settings=tags)
    like_clean(video, within=0.1, shown=grey)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.h264"])
def test_29_97_frames_a_second_do_not_drift(tmp_path, name):
    video = film(tmp_path / name, [SMALL[:32, :32]] * 300, rate=Fraction(30000, 1001))
    times = [frame.time for frame in open_source(video)]
    assert times == pytest.approx(np.arange(300) * 1.001 / 30, abs=1e-3)


WRAP = 2**33 / 90_000  # a transport stream's stamps start again here


@pytest.mark.parametrize(
    ("name", "start", "times"),
    [
        ("a.mp4", 0, [0, 0.04, 0.3, 0.35]),
        ("a.mp4", 3600, TIMES),
        ("a.mkv", 3600, [0, 0.04, 0.3, 0.35]),
        ("a.ts", 3600, [0, 0.04, 0.3, 0.35]),
        ("a.ts", WRAP - 0.15, TIMES),
    ],
)
def test_stamps_that_vary_start_late_or_wrap(like_clean, pictures, tmp_path, name, start, times):
    stamps = [start + time for time in times]
    like_clean(film(tmp_path / name, pictures, times=stamps, settings={"bf": "0"}), times=times)


@pytest.mark.parametrize("before", range(3, 12))
def test_stamps_that_wrap_among_reordered_frames(tmp_path, before):
    stamps = [round(WRAP, 3) + (n - before) / 10 for n in range(16)]
    video = film(tmp_path / "a.ts", [SMALL] * 16, times=stamps, settings={"bf": "3"})
    times = [frame.time for frame in open_source(video)]
    assert times == pytest.approx([n / 10 for n in range(16)], abs=0.002)


@pytest.mark.parametrize(("name", "start"), [("a.ts", 0), ("a.ts", 3600), ("a.h264", 0)])
def test_joined_recordings_of_two_sizes(like_clean, pictures, tmp_path, name, start):
    first = film(tmp_path / f"1{name}", pictures[:2], times=start and [start, start + 0.1])
    larger = [resize(each, (720, 720)) for each in pictures[2:]]
    second = film(tmp_path / f"2{name}", larger, prepare=pixel_aspect("4/3"))
    (tmp_path / name).write_bytes(first.read_bytes() + second.read_bytes())
    like_clean(tmp_path / name)
    assert [frame.size for frame in open_source(tmp_path / name)][1:3] == [(640, 480), (960, 720)]


def test_a_recording_that_starts_between_key_frames_is_whole(tmp_path):
    video = film(tmp_path / "a.ts", [SMALL] * 20, settings={"g": "10", "bf": "0"})
    with av.open(str(video)) as container:
        third = list(container.demux())[3].pos
    video.write_bytes(video.read_bytes()[third:])
    frames = list(open_source(video))
    assert [frame.index for frame in frames] == list(range(10))
    assert frames[-1].time == pytest.approx(0.9)


def test_a_raw_stream_can_be_told_its_rate(tmp_path):
    video = film(tmp_path / "a.h264", [SMALL] * 3)
    assert [frame.time for frame in open_source(video, folder_fps=4)] == [0, 0.25, 0.5]


def test_a_frames_pixels_go_without_garbage_collection(tmp_path):
    video = film(tmp_path / "a.mp4", [SMALL] * 30, prepare=lambda it: it.set_display_rotation(90))

    def held():
        return sum(type(each) is av.VideoFrame for each in gc.get_objects())

    gc.collect()
    by_other_tests = held()
    gc.disable()
    try:
        assert sum(1 for _ in open_source(video)) == 30
        assert held() - by_other_tests < 5
    finally:
        gc.enable()


@pytest.mark.parametrize("name", ["cam:1", "file:a", "100% é %03d", "12:00:00", "-a"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    film(tmp_path / "a.mp4", [SMALL] * 2).rename(f"{name}.mp4")
    save(tmp_path / name / f"{name}.jpg", SMALL)
    paths = [f"{name}.mp4", name, f"{name}/{name}.jpg"]
    assert [len(list(open_any(path))) for path in paths] == [2, 1, 1]
