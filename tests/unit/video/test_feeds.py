import time
from contextlib import closing
from types import SimpleNamespace

import markers
import pytest
from footage import difference

import mopn
from mopn.video import feeds
from mopn.video.source import open_any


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


def test_a_link_to_a_webcam_is_followed_anew_at_each_connection(tmp_path, monkeypatch):
    link = tmp_path / "usb-Camera-video-index0"
    link.symlink_to("/dev/video102")

    def capture(number):
        link.unlink()
        link.symlink_to("/dev/video4")  # it is plugged in again
        readings = iter([(True, markers.picture(0) * 0 + number), (False, None)])
        return SimpleNamespace(read=lambda: next(readings), release=lambda: None)

    monkeypatch.setattr(feeds.cv2, "VideoCapture", capture)
    with closing(iter(open_any(link))) as frames:
        shades = (frame.picture((4, 4)).mean() for frame in frames)
        assert (next(shades), next(shades)) == (102, 4)


def test_a_webcam_that_is_not_plugged_in_is_still_a_camera():
    source = open_any("/dev/v4l/by-id/usb-Absent-video-index0")
    assert source.live
    with pytest.raises(mopn.MopnError, match="there is no webcam at /dev/v4l/by-id/usb-Absent"):
        next(iter(source))
