"""Cameras and links that differ from the usual: a steady RTSP stream over TCP."""

import socket
import time
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler
from itertools import islice
from threading import Event
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from cameras import PART, first_frames, grey_jpegs, mjpeg_camera, plain_jpeg, relay, tcp_server
from footage import encode, texture
from services import eventually, free_port, web_server

from mopn import MopnError
from mopn.video import connection, patience
from mopn.video.addresses import Address
from mopn.video.feeds import Stream
from mopn.video.source import open_any


@pytest.fixture
def impatient(monkeypatch):
    """Shrinks the waits that suit an ordinary camera, so that a second is a long time."""
    monkeypatch.setattr(connection, "OPEN_SECONDS", 0.2)
    monkeypatch.setattr(patience, "PATIENCE", patience.PatienceSettings(shortest=0.3, intervals=9))


def clip_with_one_key_frame(path, frames):
    pictures = [np.roll(texture(0), shift, axis=1) for shift in range(frames)]
    settings = {"preset": "ultrafast", "g": "999", "x264-params": "sar=2/1"}
    return encode(path, pictures, settings=settings)


def test_a_key_frame_is_waited_for_and_a_stall_loses_no_frame(processes, tmp_path, monkeypatch):
    port, flowing = free_port(), Event()
    flowing.set()
    rtsp = processes.rtsp_server(port)
    processes.publish(clip_with_one_key_frame(tmp_path / "a.mp4", 40), port)
    eventually(lambda: "is publishing" in rtsp.log.read_text())
    monkeypatch.setattr(connection, "OPEN_SECONDS", 0.2)
    monkeypatch.setattr(patience, "PATIENCE", patience.PatienceSettings(shortest=2))
    with tcp_server(lambda client: relay(client, port, flowing.wait)) as link:
        frames = iter(Stream(Address.parse(f"rtsp://127.0.0.1:{link}/hall")))
        next(frames)  # RTSP's first has no timestamp
        monkeypatch.setattr(patience, "PATIENCE", patience.PatienceSettings(shortest=60))
        times = [frame.time for frame in islice(frames, 5)]
        flowing.clear()
        time.sleep(0.8)
        flowing.set()
        times += [frame.time for frame in islice(frames, 15)]
        frames.close()
    assert np.diff(times) == pytest.approx([0.1] * 19, abs=0.01)


def free_udp_pair():
    """An even port and the next, as RTP needs."""
    while True:
        port = free_port() // 2 * 2
        try:
            for each in (port, port + 1):
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", each))
        except OSError:
            continue
        return port


def test_a_camera_that_has_only_udp_is_read(processes, tmp_path):
    port, rtp = free_port(), free_udp_pair()
    more = f"rtpAddress: 127.0.0.1:{rtp}\nrtcpAddress: 127.0.0.1:{rtp + 1}\n"
    rtsp = processes.rtsp_server(port, "right", "udp", more)
    processes.publish(clip_with_one_key_frame(tmp_path / "a.mp4", 5), port, transport="udp")
    eventually(lambda: "is publishing" in rtsp.log.read_text())
    frames = first_frames(f"rtsp://admin:right@127.0.0.1:{port}/hall")
    assert [frame.size for frame in frames] == [(320, 128)] * 2  # its pixels are not square


@pytest.mark.parametrize(
    "part",
    [
        pytest.param(PART.removeprefix(b"--next\r\n") + b"--next\r\n", id="boundary last"),
        pytest.param(b"Content-Type: image/jpeg\r\n\r\nJPEG\r\n--next\r\n", id="and no length"),
        pytest.param(PART.removeprefix(b"--"), id="no dashes"),
        pytest.param(b"--next\r\n\r\nJPEG\r\n", id="no headers"),
        pytest.param(PART + b"padding\r\n", id="padding"),
    ],
)
def test_mjpeg_is_read_however_its_pictures_are_wrapped(part):
    with mjpeg_camera(grey_jpegs, part=part, interval=0.01) as url:
        frames = first_frames(url, 4)
    assert [frame.picture((4, 4)).mean() for frame in frames] == [120] * 4


@pytest.mark.parametrize("content", [b"<html>Log in</html>", b"%PDF\xff\x02" * 99 + plain_jpeg(9)])
def test_a_file_that_is_no_video_is_not_taken_for_mjpeg(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with (
        web_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url,
        pytest.raises(MopnError, match="it sends no video"),
    ):
        first_frames(f"{url}/a")


def test_a_slow_camera_stays_online_until_it_stops(impatient):
    stopped = Event()

    def jpegs():
        time.sleep(0.4)
        while not stopped.is_set():
            yield plain_jpeg(120) + bytes(4000)
        time.sleep(60)

    changes = []
    with mjpeg_camera(jpegs, interval=0.4) as url:
        source = open_any(url)
        source.on_change = lambda cause: (changes.append(cause), source.stop.set())
        with closing(iter(source)) as frames:
            times = [frame.time for frame in islice(frames, 7)]
            assert (len(times), changes) == (7, [])
            stopped.set()
            list(frames)
    assert changes == ["it sends no picture"]


def test_a_stored_first_picture_is_not_taken_for_the_cameras_rate():
    with mjpeg_camera(lambda: [plain_jpeg(0) + bytes(4000)] * 9, interval=0.3) as url:
        stream = Stream(Address.parse(url))
        with closing(iter(stream)) as frames:
            waits = [stream.patience.seconds for _ in islice(frames, 2)]
    assert waits == [65, 65]


def test_a_password_in_a_query_arrives_as_it_is(monkeypatch):
    monkeypatch.setenv("PASSWORD", password := "a#b&c=d+e %41é?")
    requests = []
    with mjpeg_camera(grey_jpegs, requests=requests) as url:
        first_frames(url + "/flv?user=me@home&password=${PASSWORD}&channel=0")
    sent = parse_qs(urlsplit(requests[0].path).query)
    assert sent == {"user": ["me@home"], "password": [password], "channel": ["0"]}


@pytest.mark.parametrize(("scheme", "version"), [("rtsp", "RTSP/1.0"), ("http", "HTTP/1.1")])
@pytest.mark.parametrize(
    ("algorithms", "cause"),
    [
        (["SHA-256"], "Digest authentication with SHA-256, which FFmpeg cannot"),
        (["MD5", '"SHA-512-256"'], "Digest authentication with SHA-512-256"),
        (["SHA-256", "MD5"], "401"),  # FFmpeg answers with MD5, so the password is wrong
    ],
)
def test_a_digest_that_ffmpeg_lacks_is_named(scheme, version, algorithms, cause):
    challenges = "".join(
        f'WWW-Authenticate: Digest realm="a", nonce="b", algorithm={name}\r\n'
        for name in algorithms
    )

    def refuse(client):
        while client.recv(4096):
            client.sendall(f"{version} 401 Unauthorized\r\n{challenges}\r\n".encode())

    with tcp_server(refuse) as port, pytest.raises(MopnError, match=cause):
        first_frames(f"{scheme}://admin:right@127.0.0.1:{port}/hall")
