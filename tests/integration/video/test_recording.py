"""How a folder's videos are placed in time, and read as one."""

import os
import shutil
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from clocks import moment
from footage import encode, save, sound_track
from recordings import blank

from mopn.errors import IncompleteError, UsageError
from mopn.video.images import ImageFiles
from mopn.video.recording import Recording
from mopn.video.source import open_source
from mopn.video.start import find_start

BERLIN = ZoneInfo("Europe/Berlin")


def opened(path):
    return open_source(path, zone=BERLIN)


def starts(folder):
    return [round(segment.start, 3) for segment in opened(folder).placement.segments]


def start_of(path):
    return find_start(opened(path), None, BERLIN)


def tagged(path, seconds=8, **tags):
    def prepare(stream):
        stream.container.metadata.update(tags)

    options = {} if "creation_time" in tags else {"movflags": "use_metadata_tags"}
    return blank(path, seconds, prepare=prepare, options=options)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "flv", "mpg"])
@pytest.mark.parametrize("sound", [None, partial(sound_track, seconds=3)])
def test_files_without_times_join_end_to_end_in_natural_order(tmp_path, suffix, sound):
    for name, seconds in [("part10", 1), ("part2", 2), ("part1", 1)]:
        blank(tmp_path / f"{name}.{suffix}", seconds, 25, first_track=suffix != "mpg" and sound)
    frames = list(opened(tmp_path))
    assert starts(tmp_path) == [0, 1, 3]
    assert [frame.index for frame in frames] == list(range(100))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(100) / 25, abs=0.05)


def test_names_are_rounded_so_only_a_whole_second_is_a_gap_or_an_overlap(tmp_path):
    for name in ["z_080000", "y_080002", "x_080005", "w_080010", "v_080011"]:
        blank(tmp_path / f"{name.replace('_', '_20260314')}.mp4", 2.6)
    assert starts(tmp_path) == [0, 2.6, 5.2, 10, 11]
    times = [frame.time for frame in opened(tmp_path)]
    assert times == pytest.approx([*np.arange(39) / 5, *np.arange(50, 68) / 5])
    assert start_of(tmp_path).remarks == [
        "Gaps between files: 1, of 2.2 s in all.",
        "Overlaps, counted once: 1, of 1.6 s in all.",
    ]


def test_a_copy_is_counted_once_and_the_pieces_of_an_export_follow_on(tmp_path):
    video = blank(tmp_path / "copies/20260314_080000.mp4")
    for name in ("20260314_080000 (1).mp4", "20260314_080000 - Copy.mp4"):
        shutil.copy(video, video.with_name(name))
    assert len(list(opened(video.parent))) == 10
    for piece in (1, 2, 3):
        blank(tmp_path / f"pieces/20260314_080000_{piece}.mp4")
    assert starts(tmp_path / "pieces") == [0, 2, 4]


def test_names_that_are_times_of_export_hide_no_footage(tmp_path):
    for second in range(3):
        blank(tmp_path / f"export_20260314_17000{second}.mp4", 8)
    assert starts(tmp_path) == [0, 8, 16]
    assert start_of(tmp_path).clock is None


def test_files_keep_their_order_while_the_clocks_go_back(tmp_path):
    names = ["014500", "020001", "023000", "020002", "022959", "030000"]
    for order, name in enumerate(names):
        video = blank(tmp_path / f"20261025_{name}.mkv", 900 if order == 0 else 1800, rate=1)
        os.utime(video, (order, order))
    segments = opened(tmp_path).placement.segments
    assert [segment.video.path.stem[-6:] for segment in segments] == names
    assert [round(segment.start / 60) for segment in segments] == [0, 15, 45, 75, 105, 135]


def test_a_time_that_came_twice_or_never_is_remarked_on(tmp_path):
    twice = blank(tmp_path / "20261025_023000.mp4")
    assert "came twice" in start_of(twice).remarks[0]
    os.utime(twice, (0, moment("2026-10-25T02:30:02+01:00")))
    assert start_of(twice).clock.iso(0) == "2026-10-25T02:30:00.000+01:00"
    assert "was skipped" in start_of(blank(tmp_path / "20260329_023000.mp4")).remarks[0]


def test_a_tag_is_a_start_only_with_a_sign_that_it_is_not_an_exports(tmp_path):
    video = tagged(tmp_path / "a.mp4", creation_time="2026-03-14T07:00:00Z")
    for written in ("07:00:00", "07:00:01", "12:00:00"):
        os.utime(video, (0, moment(f"2026-03-14T{written}Z")))
        start = start_of(video)
        assert start.clock is None
        assert "may be only the time of an export" in start.remarks[0]
    os.utime(video, (0, moment("2026-03-14T07:00:08Z")))
    said = "The start is 2026-03-14T08:00:00+01:00 (Europe/Berlin), from the file's tag."
    assert str(start_of(video)) == said
    apple = {"com.apple.quicktime.creationdate": "2026-03-14T08:00:00+0100"}
    assert str(start_of(tagged(tmp_path / "IMG_1.mov", **apple))) == said


@pytest.mark.parametrize(("seconds", "expected"), [((30, 0, 8), [0, 8, 30]), ((2, 0, 1), None)])
def test_tags_that_follow_on_order_a_folder(tmp_path, seconds, expected):
    for name, second in zip("abc", seconds, strict=True):
        tagged(tmp_path / f"{name}.mp4", creation_time=f"2026-03-14T07:00:{second:02}Z")
    assert starts(tmp_path) == (expected or [0, 8, 16])
    assert bool(start_of(tmp_path).clock) == bool(expected)


@pytest.mark.parametrize("pattern", ["20260314_08000{}.mp4", "part{}.mp4"])
def test_a_damaged_file_leaves_a_gap_and_the_rest_are_read(tmp_path, pattern):
    _, cut, empty, _ = (blank(tmp_path / pattern.format(second)) for second in (0, 2, 4, 6))
    cut.write_bytes(cut.read_bytes()[:300])
    empty.write_bytes(b"")
    times = []
    with pytest.raises(
        IncompleteError, match=r"2\.mp4: it is incomplete.*4\.mp4: the file is empty"
    ):
        times.extend(frame.time for frame in opened(tmp_path))
    assert times == pytest.approx([*np.arange(10) / 5, *np.arange(30, 40) / 5])


def test_a_file_with_no_time_among_others_is_named_and_left_out(tmp_path):
    for name in ("20260314_080000", "20260314_080002", "overlay"):
        blank(tmp_path / f"{name}.mp4")
    with pytest.raises(IncompleteError, match=r"overlay\.mp4 has no time"):
        list(opened(tmp_path))


@pytest.mark.parametrize(
    "names",
    [
        ("ch01_20260314080000", "ch02_20260314090000"),
        ("20260314080000_cam1", "20260314080000_cam2"),
        ("door_20260314080000", "hall_20260314080000"),
        ("2026-03-14/08/door/00.00", "2026-03-14/08/hall/00.00"),
        ("door/1", "hall/1"),
    ],
)
def test_two_cameras_are_not_taken_for_one(tmp_path, names):
    for name in names:
        blank(tmp_path / f"{name}.mp4")
    with pytest.raises(UsageError, match="cameras"):
        opened(tmp_path)


def test_date_folders_are_searched_and_other_folders_are_not(tmp_path):
    for name in ("2026-03-14/23-59-58", "2026-03-15/00-00-00", "exports/a"):
        blank(tmp_path / f"{name}.mp4")
    assert starts(tmp_path) == [0, 2]


@pytest.mark.parametrize(
    ("videos", "images", "kind"),
    [
        (["a"], ["a.jpg", "a_thumb.png", "a.mp4.jpg"], Recording),
        (["a", "b"], ["snapshot1.jpg", "snapshot2.jpg", "cover.jpg"], Recording),
        (["overlay"], ["1.jpg"], ImageFiles),
        (["a", "b"], [f"{number}.jpg" for number in range(9)], ImageFiles),
    ],
)
def test_a_folder_of_both_is_taken_for_what_it_mostly_is(tmp_path, videos, images, kind):
    for name in videos:
        blank(tmp_path / f"{name}.mp4", 0.2)
    for name in images:
        save(tmp_path / name, np.zeros((8, 8, 3), np.uint8))
    assert isinstance(opened(tmp_path), kind)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "h264"])
@pytest.mark.parametrize("key_frames", ["keyint=7", "keyint=70", "keyint=9:open-gop=1"])
def test_parts_that_begin_midway_have_the_frames_of_the_whole(tmp_path, suffix, key_frames):
    pictures = [np.full((32, 32, 3), n, np.uint8) for n in range(150)]
    settings = {"x264-params": key_frames}
    encode(tmp_path / f"a.{suffix}", pictures, rate=5, settings=settings)
    recording = opened(tmp_path)

    def seen(frames):
        return [(round(frame.time, 4), int(frame.grey((8, 8)).mean())) for frame in frames]

    cuts = [(0, 7.3), (7.3, 13.1), (13.1, 26.5), (26.5, 99)]
    assert [each for cut in cuts for each in seen(recording.between(*cut))] == seen(recording)
    assert recording.placement.segments[0].video.is_seekable == (suffix not in ("avi", "h264"))
