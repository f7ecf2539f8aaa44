import time
from types import SimpleNamespace

import markers
import pytest
from footage import difference

import mopn
from mopn.video import feeds
from mopn.video.source import open_any


def test_a_decoder_that_falls_behind_skips_to_a_key_frame(monkeypatch):
    now = SimpleNamespace(value=0.0)
    monkeypatch.setattr(feeds, "time", SimpleNamespace(monotonic=lambda: now.value))

    def packets():
        for number in range(200):
            now.value = max(now.value, number / 10)
            yield SimpleNamespace(dts=number, time_base=0.1, is_keyframe=number % 10 == 0)

    lags, last = [], -1
    for packet in feeds._without_backlog(packets()):
        assert packet.is_keyframe or packet.dts == last + 1
        lags.append(now.value - packet.dts / 10)
        now.value, last = now.value + 0.25, packet.dts  # decoding takes longer than a frame lasts
    assert (max(lags) < 1, last >= 190) == (True, True)


def test_a_step_in_the_cameras_clock_is_not_taken_for_a_backlog(monkeypatch):
    now = SimpleNamespace(value=0.0)
    monkeypatch.setattr(feeds, "time", SimpleNamespace(monotonic=lambda: now.value))

    def packets():
        for number in range(200):
            now.value, stamp = number / 10, number - 30 * (number > 50)
            yield SimpleNamespace(dts=stamp, time_base=0.1, is_keyframe=number % 10 == 0)

    assert len(list(feeds._without_backlog(packets()))) > 150


def test_a_webcam_is_opened_by_its_number(fake_counter, monkeypatch):
    picture = markers.picture(5)
    picture[-8:] = (200, 100, 0)  # grey and magenta would hide a swap of red and blue

    def capture(number):
        return SimpleNamespace(
            read=lambda: (time.sleep(0.05) or number == 2, picture[..., ::-1]), release=lambda: None
        )

    monkeypatch.setattr(feeds.cv2, "VideoCapture", capture)
    for name in ("2", "webcam:2", "/dev/video2"):
        assert next(fake_counter.stream(name)).count == 5
        frames = iter(open_any(name))
        assert difference(next(frames), picture) == 0
        frames.close()
    with pytest.raises(mopn.MopnError, match="there is no webcam 0"):
        next(fake_counter.stream("0"))
