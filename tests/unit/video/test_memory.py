import threading
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import markers
import numpy as np
import pandas as pd
import pytest
from footage import save, texture
from PIL import Image

import mopn

RGB = texture(0, (16, 12))
OPAQUE = np.full((12, 16), 255, np.uint8)
GREY = np.dstack([RGB[..., 0]] * 3)
BERLIN = ZoneInfo("Europe/Berlin")
CLOCKS_GO_BACK = datetime(2026, 10, 25, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("image", "bgr", "expected"),
    [
        (RGB, False, RGB),
        (RGB[..., ::-1], True, RGB),
        (np.dstack([RGB, OPAQUE]), False, RGB),
        (np.dstack([RGB[..., ::-1], OPAQUE]), True, RGB),
        (RGB[..., 0], True, GREY),
        (RGB[..., :1], True, GREY),
        (RGB / 255, False, RGB),
        ((RGB / 255).astype(np.float16), False, RGB),
        (RGB.astype(np.float32), False, RGB),
        (RGB.astype(np.uint16) * 257, False, RGB),
        (RGB.astype(np.uint16), False, RGB),
        (RGB.tolist(), False, RGB),
        (Image.fromarray(RGB), True, RGB),
        (Image.fromarray(RGB[..., 0]), False, GREY),
    ],
)
def test_each_kind_of_image_gives_the_same_picture(image, bgr, expected):
    (frame,) = mopn.Frames([image], bgr=bgr)
    assert np.array_equal(frame.picture(frame.size), expected)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "OpenCV gives when it cannot read"),
        ((True, RGB), "not tuple"),
        (RGB.transpose(2, 0, 1), "put the channels last"),
        (RGB[None], r"\(1, 12, 16, 3\)"),
        (RGB[:0], r"\(0, 16, 3\)"),
        (RGB > 9, "not bool"),
        ([[1], [1, 2]], "expected a grey"),
        (RGB / 127.5 - 1, "not from -1 to 1"),
        (RGB * np.nan, "not from nan"),
        (RGB.astype(int) * 4, "not from 0 to 1020"),
    ],
)
def test_a_wrong_image_is_named_after_those_before_it_are_given(image, cause):
    frames = iter(mopn.Frames([RGB, image]))
    assert next(frames).index == 0
    with pytest.raises(mopn.MopnError, match=f"frame 1: .*{cause}"):
        next(frames)


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ([-0.5, 0, 100], [-0.5, 0, 100]),
        (np.float32([1, 2, 4]), [1, 2, 4]),
        ((timedelta(seconds=n) for n in range(9)), [0, 1, 2]),
        (np.array([0, 40, 80], "m8[ms]"), [0, 0.04, 0.08]),
        (pd.date_range("2026-03-14", periods=3, freq="40ms"), [0, 0.04, 0.08]),
        (pd.date_range("2026-03-14", periods=3, freq="40ms", unit="ns").values, [0, 0.04, 0.08]),
        ([(CLOCKS_GO_BACK + timedelta(0, n)).astimezone(BERLIN) for n in (-1, 0, 1)], [0, 1, 2]),
        (
            pd.date_range("2026-10-25 00:59:59Z", periods=3, freq="s").tz_convert(BERLIN),
            [0, 1, 2],
        ),
    ],
)
def test_the_callers_own_times(times, seconds):
    assert [frame.time for frame in mopn.Frames([RGB] * 3, times=times)] == seconds


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ([2, 1], "its time, 1, is not after the last frame's, 2"),
        ([2, 2], "is not after"),
        ([2], "fewer times than images"),
        ([2, np.nan], "not nan"),
        ([2, "08:00"], "not '08:00'"),
        ([CLOCKS_GO_BACK, pd.NaT], "not NaT"),
        ([CLOCKS_GO_BACK, np.datetime64("NaT", "s")], "NaT"),
        ([2, CLOCKS_GO_BACK], "every time"),
    ],
)
def test_a_wrong_time_is_named(times, cause):
    with pytest.raises(mopn.MopnError, match=f"frame 1: .*{cause}"):
        list(mopn.Frames([RGB] * 2, times=times))


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda _: mopn.Frames(RGB), "not one ndarray"),
        (lambda _: mopn.Frames("hall.mp4"), "not one str"),
        (lambda _: mopn.Frames(Image.fromarray(RGB)), "not one Image"),
        (lambda _: mopn.Frames([RGB], fps=0), "fps must be"),
        (lambda _: mopn.Frames([RGB], fps="25"), "fps must be"),
        (lambda _: mopn.Frames([RGB], times=CLOCKS_GO_BACK), "times must be an iterable"),
        (lambda counter: counter.stream([RGB]), r"mopn.Frames\(images"),
        (lambda counter: counter.stream(mopn.Frames([RGB]), fps=5), "no times to thin"),
        (lambda counter: counter.stream(mopn.Frames([RGB]), folder_fps=5), "do not apply"),
        (lambda counter: list(counter.stream(mopn.Frames(iter([])))), "no images"),
    ],
)
def test_a_wrong_use_is_refused(fake_counter, use, cause):
    with pytest.raises(mopn.MopnError, match=cause):
        use(fake_counter)


def test_a_capture_that_reuses_its_buffer_is_read_in_step_and_in_the_callers_thread(fake_counter):
    pictures = [markers.picture(markers.five_people(frame)) for frame in range(8)]
    buffer, threads = np.empty_like(pictures[0]), []

    def capture():
        for picture in pictures:
            threads.append(threading.current_thread())
            buffer[:] = picture
            yield buffer

    results = []
    for result in fake_counter.stream(mopn.Frames(capture(), fps=10)):
        results.append(result)
        assert threads == [threading.current_thread()] * len(results)
    expected = fake_counter.stream(mopn.Frames(np.stack(pictures), fps=10))
    assert [each.time for each in results] == [frame / 10 for frame in range(8)]
    assert np.abs(results[-1].flow).max() > 4
    for result, other in zip(results, expected, strict=True):
        assert np.array_equal(result.density, other.density)


@pytest.mark.parametrize("start", [0, -7.0, 1.8e9])
def test_frames_are_thinned_by_their_own_times(fake_counter, start):
    frames = mopn.Frames([RGB] * 8, times=start + np.arange(8) / 4)
    assert [each.frame for each in fake_counter.stream(frames, fps=1)] == [0, 4]


def test_frames_may_change_size_and_kind(fake_counter, tmp_path):
    wide = markers.picture(3, (640, 360))
    images = [markers.picture(2), Image.fromarray(wide), save(tmp_path / "a.png", wide)]
    results = list(fake_counter.stream(mopn.Frames(images, fps=5)))
    assert [(each.size, round(each.count)) for each in results] == [
        ((640, 480), 2),
        *[((640, 360), 3)] * 2,
    ]


def test_unrelated_images_without_times_are_photographs(fake_engines):
    images = [markers.picture(people, ground=people) for people in (1, 2, 3)]
    counter = mopn.Counter()
    results = list(counter.stream(mopn.Frames(images)))
    assert [(each.time, each.count) for each in results] == [(None, 1), (None, 2), (None, 3)]
    decoded = len(fake_engines[-1].decoded)
    counter.count(images[0])
    assert len(fake_engines[-1].decoded) > decoded >= 3  # one engine did both


def test_images_without_times_count_as_a_folder_of_them_does(fake_counter, tmp_path):
    images = [markers.picture(9, diameter=size, ground=size) for size in (24, 6, 24)]
    for index, image in enumerate(images):
        save(tmp_path / f"{index}.bmp", image)
    in_memory, on_disk = (
        [(each.working_size, each.count) for each in fake_counter.stream(source)]
        for source in (mopn.Frames(images), tmp_path)
    )
    assert in_memory == on_disk
    assert in_memory[0] != in_memory[1]


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (pd.date_range("2026-03-29 00:59:59Z", periods=2, freq="s").tz_convert(BERLIN), {}),
        (pd.date_range("2026-03-29 00:59:59Z", periods=2, freq="s"), {"timezone": BERLIN}),
        (np.array(["2026-03-29T01:59:59", "2026-03-29T03:00"], "M8[s]"), {"timezone": BERLIN}),
        ([0, 1], {"start": "2026-03-29T01:59:59", "timezone": BERLIN}),
    ],
)
def test_datetimes_give_the_clock_across_a_change_of_the_clocks(fake_counter, times, options):
    results = fake_counter.stream(mopn.Frames([RGB] * 2, times=times), **options)
    assert [(each.time, each.clock.isoformat()) for each in results] == [
        (0, "2026-03-29T01:59:59+01:00"),
        (1, "2026-03-29T03:00:00+02:00"),
    ]


@pytest.mark.parametrize(("timezone", "shown"), [(None, "08:00+05:45"), ("UTC", "02:15+00:00")])
def test_the_clock_is_in_the_zone_of_its_start_unless_one_is_named(fake_counter, timezone, shown):
    start = pd.Timestamp("2026-03-14 08:00", tz="Asia/Kathmandu")
    (result,) = fake_counter.stream(mopn.Frames([RGB], fps=1), start=start, timezone=timezone)
    assert result.clock.isoformat(timespec="minutes") == f"2026-03-14T{shown}"
