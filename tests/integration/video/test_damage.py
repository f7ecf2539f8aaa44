"""Damaged files give what can be read, in its true place, and say what was lost."""

import subprocess
import sys
import zlib
from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from footage import encode, save, sound_track, texture

from mopn import IncompleteError
from mopn.video.source import open_source

pytestmark = pytest.mark.usefixtures("fake_engines")
BACKDROP = texture(0, (400, 128))
PICTURES = [BACKDROP[:, 4 * step : 4 * step + 160] for step in range(40)]
STEADY = {"g": "10", "keyint_min": "10", "sc_threshold": "0"}
CODECS = {
    "libx264": STEADY,
    "libx265": STEADY | {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx-vp9": STEADY | {"deadline": "realtime", "cpu-used": "8"},
    "mpeg4": {"g": "10", "bf": "2", "qmax": "3"},
    "mjpeg": {"color_range": "pc"},
}
INDEX_FIRST, FRAGMENTS = {"movflags": "faststart"}, {"movflags": "frag_keyframe+empty_moov"}


def film(path, codec="libx264", **how):
    return encode(path, PICTURES, codec=codec, settings=CODECS[codec], **how)


def packets_of(path):
    """Where each packet of the video track lies: its first byte, and its size."""
    with av.open(str(path)) as container:
        return [(each.pos, each.size) for each in container.demux(video=0) if each.size]


def overwrite(path, start, end):
    content = bytearray(path.read_bytes())
    content[start:end] = bytes(end - start)
    path.write_bytes(content)


def seen(frames):
    return ((each.index, round(each.time, 3), each.grey((40, 32)).tobytes()) for each in frames)


def read_until_incomplete(path):
    frames = []
    with pytest.raises(IncompleteError) as failure:
        frames.extend(open_source(path))
    return frames, str(failure.value)


def recovers(video, start, end):
    """The frames before the damage, and after the next key frame, are the clean file's."""
    clean = list(seen(open_source(video)))
    overwrite(video, start, end)
    frames, message = read_until_incomplete(video)
    damaged = list(seen(frames))
    assert damaged[-8:] == clean[-8:]
    assert {each[:2] for each in damaged} <= {each[:2] for each in clean}
    assert f"{len(clean) - len(damaged)} of its frames were skipped" in message
    return message


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mp4", "libx265"),
        ("a.mov", "mjpeg"),
        ("a.mkv", "libx264"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.avi", "mjpeg"),
        ("a.ts", "libx264"),
        ("a.ts", "libx265"),
        ("a.ts", "mpeg4"),
    ],
)
@pytest.mark.parametrize(("first", "last"), [(13, 16), (17, 23)], ids=["between", "key frame"])
def test_frames_after_a_hole_keep_their_places(tmp_path, name, codec, first, last):
    options = {"cluster_time_limit": "900"} if name.endswith(("mkv", "webm")) else {}
    video = film(tmp_path / name, codec, options=options)
    packets = packets_of(video)
    recovers(video, packets[first][0], packets[last][0])


@pytest.mark.parametrize("number", [0, 14])
def test_a_bad_packet_is_counted_and_varying_times_stay_true(tmp_path, number):
    times = np.cumsum([0] + [0.04, 0.3, 0.1] * 13).tolist()
    video = film(tmp_path / "a.mp4", times=times)
    start, size = packets_of(video)[number]
    assert "of its packets were damaged" in recovers(video, start, start + size)


@pytest.mark.parametrize("kept", [0.5, 0.97], ids=["half", "nearly all"])
@pytest.mark.parametrize(
    ("name", "codec", "how"),
    [
        ("a.mp4", "libx264", {"options": INDEX_FIRST}),
        ("a.mp4", "libx265", {"options": FRAGMENTS}),
        ("a.mov", "mjpeg", {"options": INDEX_FIRST}),
        ("a.mkv", "libx264", {}),
        ("a.mkv", "mjpeg", {"options": {"live": "1"}}),
        ("a.webm", "libvpx-vp9", {}),
        ("a.avi", "mpeg4", {}),
        ("a.ts", "libx265", {}),
    ],
)
def test_a_truncated_video_gives_what_it_has_and_says_so(tmp_path, name, codec, how, kept):
    video = film(tmp_path / name, codec, **how)
    clean = list(seen(open_source(video)))
    start, size = packets_of(video)[round(40 * kept)]
    video.write_bytes(video.read_bytes()[: start + size // 2])
    frames, message = read_until_incomplete(video)
    assert abs(len(frames) - 40 * kept) < 2
    assert list(seen(frames))[:-4] == clean[: len(frames) - 4]
    assert "is incomplete" in message


def test_a_raw_stream_cut_inside_a_frame_says_so(tmp_path):
    video = film(tmp_path / "a.h264")
    start, size = packets_of(video)[20]
    video.write_bytes(video.read_bytes()[: start + size // 2])
    frames, message = read_until_incomplete(video)
    assert len(frames) == 21
    assert "1 of its packets were damaged" in message


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_longer_sound_and_a_pause_are_no_damage(tmp_path, name):
    times = [step / 10 + 2 * (step > 14) for step in range(40)]
    video = film(tmp_path / name, times=times, first_track=lambda it: sound_track(it, 8))
    frames = list(open_source(video))
    assert [frame.index for frame in frames] == list(range(40))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)


def test_what_a_phone_adds_after_the_video_is_no_damage(tmp_path):
    video = film(tmp_path / "a.mp4")
    video.write_bytes(video.read_bytes() + b"\0\0\1\nImage_UTC_Data1700000000SEFT")
    assert len(list(open_source(video))) == 40


def test_the_command_keeps_the_rows_of_a_truncated_video_and_exits_1(cli, tmp_path):
    video = film(tmp_path / "a.mkv")
    video.write_bytes(video.read_bytes()[: packets_of(video)[10][0]])
    outcome = cli("count", video)
    assert (outcome.status, len(outcome.rows)) == (1, 10)
    assert outcome.err.endswith("is incomplete: it ends at 1.0 s of 4.0 s\n")


def test_an_mp4_that_was_never_finished_says_why_nothing_can_be_read(cli, tmp_path):
    video = film(tmp_path / "a.mp4")
    video.write_bytes(video.read_bytes()[: packets_of(video)[30][0]])
    assert cli("count", video).refused("incomplete, and lacks the index")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "heic", "tif"])
def test_a_cut_image_is_skipped_and_the_others_keep_their_indices(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    for name in "123":
        image = save(tmp_path / f"{name}.{suffix}", PICTURES[0])
    (tmp_path / f"2.{suffix}").write_bytes(image.read_bytes()[: image.stat().st_size // 2])
    frames, message = read_until_incomplete(tmp_path)
    assert [frame.index for frame in frames] == [0, 2]
    assert f"2.{suffix}" in message


def blank_png(side):
    """A small file that unpacks to three bytes a pixel."""

    def chunk(content):
        return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)

    packer = zlib.compressobj(1)
    rows = b"".join(packer.compress(bytes(3 * side + 1)) for _ in range(side)) + packer.flush()
    header = b"IHDR" + side.to_bytes(4) * 2 + bytes([8, 2, 0, 0, 0])
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, b"IDAT" + rows, b"IEND"]))


def video_of_pngs(path, pngs, side):
    with av.open(str(path), "w") as container:
        stream = container.add_mux_stream("png", 10, width=side, height=side)
        for number, png in enumerate(pngs):
            packet = av.Packet(png)
            packet.stream, packet.time_base = stream, Fraction(1, 10)
            packet.pts = packet.dts = number
            container.mux(packet)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_oversized_pictures_are_refused_without_being_unpacked(tmp_path):
    huge = blank_png(11000)  # 363 MB of pixels
    (tmp_path / "a.png").write_bytes(huge)
    (tmp_path / "b.png").write_bytes(blank_png(14000))
    (tmp_path / "c.mp4").write_bytes(huge)
    video_of_pngs(tmp_path / "d.mov", [huge], 11000)
    video_of_pngs(tmp_path / "e.mov", [blank_png(64), huge], 64)
    code = """if True:
        import sys
        from mopn.video.source import MopnError, open_source
        for path in sys.argv[1:]:
            try:
                print(len(list(open_source(path))))
            except MopnError as error:
                print(error)
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    command = [sys.executable, "-c", code, *sorted(tmp_path.iterdir())]
    done = subprocess.run(command, capture_output=True, text=True)
    *messages, grown, peak_kilobytes = done.stdout.splitlines()
    assert done.stderr == ""
    limits = [message.partition("over the limit of ")[2] for message in messages]
    assert limits == ["120 megapixels"] * 2 + ["40 megapixels"] * 2
    assert "is incomplete" in grown
    assert int(peak_kilobytes) < 250_000
