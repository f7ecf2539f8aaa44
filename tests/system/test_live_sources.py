import csv
import signal
import socket
import time
from datetime import datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler
from itertools import chain

import markers
import numpy as np
import pytest
from cameras import mjpeg_camera, plain_jpeg
from footage import encode
from paths import FROZEN_MODEL
from scenes import box, scene
from services import eventually, free_port, web_server

from mopn.video import connection, diagnosis, patience
from mopn.video.source import open_any

PASSWORD = "Sw0rd@fi#sh"


def test_a_camera_goes_offline_and_comes_back_at_another_size(processes, loops, tmp_path):
    port = free_port()
    rtsp = processes.rtsp_server(port, PASSWORD)
    processes.publish(loops[0], port)
    scene(tmp_path, zone=[{"name": "all", "polygon": box(0, 0, 640, 480)}], alert=[{"above": 3}])
    (tmp_path / "site.toml").write_text(
        f'[[camera]]\nname = "hall"\nsource = "rtsp://admin:${{SECRET}}@127.0.0.1:{port}/hall"\n'
        f'scene = "scene.toml"\nfps = 3\nmodel = "{FROZEN_MODEL}"\n'
        f'[[camera]]\nname = "file"\nsource = "{loops[1]}"\nfps = 1\nmodel = "{FROZEN_MODEL}"\n'
    )
    server = processes.serve("site.toml", env={"SECRET": PASSWORD})
    assert server.until("live")["count"] > 10
    rtsp.kill()
    offline = server.until("offline")
    assert (offline["count"], offline["zones"], server.camera(1)["status"]) == (None, {}, "live")
    assert server.ask("/api/cameras/hall/picture.jpg").status_code == 503
    metrics = server.ask("/metrics").text
    assert 'mopn_camera_up{camera="hall"} 0.0' in metrics
    assert ('mopn_people{camera="hall"}' in metrics, 'mopn_people{camera="file"}' in metrics) == (
        False,
        True,
    )
    time.sleep(2)
    processes.rtsp_server(port, PASSWORD)
    processes.publish(loops[1], port)
    back = server.until("live")
    assert back["size"] == [480, 360]
    assert back["zones"]["all"]["count"] == pytest.approx(back["count"], abs=0.01)

    def counts():
        (_, values), *_ = server.ask(f"/api/cameras/hall/history?start={time.time() - 300}").json()[
            "columns"
        ]
        return "".join(
            "-" if value is None else "0" if value < 5 else "#" for value in values
        ).strip("-")

    assert "0" not in eventually(lambda: "#--" in (shape := counts()) and shape)
    assert server.ask("/api/alerts").json()[-1]["cut_short"]
    said = server.process.log.read_text() + metrics + str(offline)
    stored = b"".join(
        file.read_bytes() for file in (tmp_path / "share").rglob("*") if file.is_file()
    )
    assert ("hall is offline" in said, "Sw0rd" in said, b"Sw0rd" in stored) == (True, False, False)


def test_a_server_that_falls_silent_is_an_outage(processes, loops):
    port = free_port()
    rtsp = processes.rtsp_server(port)
    processes.publish(loops[0], port)
    server = processes.serve(f"rtsp://127.0.0.1:{port}/hall", "--fps", 1, "--model", FROZEN_MODEL)
    server.until("live")
    rtsp.send_signal(signal.SIGSTOP)  # the kernel still accepts its connections
    assert server.until("offline")["count"] is None
    rtsp.send_signal(signal.SIGCONT)
    assert server.until("live")["count"] > 10


def test_count_takes_a_stream_until_it_is_stopped(processes, loops, cli, fake_engines, tmp_path):
    port = free_port()
    rtsp = processes.rtsp_server(port, "right")
    processes.publish(loops[0], port)
    eventually(lambda: "is publishing" in rtsp.log.read_text())
    refusal = cli("count", f"rtsp://admin:hunter2@127.0.0.1:{port}/hall?key=hunter2")
    assert (refusal.refused("401"), "hunter2" in refusal.err) == (True, False)
    options = ("-o", "a.csv", "--fps", 2, "--model", FROZEN_MODEL)
    began = time.time()
    counting = processes.mopn("count", f"rtsp://admin:right@127.0.0.1:{port}/hall", *options)
    eventually(
        lambda: (tmp_path / "a.csv").exists() and (tmp_path / "a.csv").read_text().count("\n") > 4
    )
    rtsp.kill()
    eventually(lambda: "offline" in counting.log.read_text())
    counting.send_signal(signal.SIGINT)
    assert counting.wait(60) == 0
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert min(float(row["count"]) for row in rows) > 10
    assert began < datetime.fromisoformat(rows[0]["clock"]).timestamp() < time.time()
    assert (np.diff([float(row["time"]) for row in rows]) > 0).all()


def test_opening_a_silent_server_times_out(cli, fake_engines, monkeypatch):
    monkeypatch.setattr(connection, "OPEN_SECONDS", 0.2)
    monkeypatch.setattr(diagnosis, "ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert cli("count", f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a").refused(
            "it does not answer"
        )


def test_a_connection_that_brings_data_and_no_pictures_is_made_anew(monkeypatch):
    monkeypatch.setattr(patience, "PATIENCE", patience.PatienceSettings(shortest=1))
    junk = iter([bytes(500)] * 500)
    connections = iter([chain([plain_jpeg(0)] * 20, junk), [plain_jpeg(200)] * 250])
    with mjpeg_camera(lambda: next(connections)) as url:
        frames = iter(open_any(f"{url}/video"))
        next(frame for frame in frames if frame.picture((4, 4)).mean() > 100)
        frames.close()
    assert next(junk, None), "it waited for the camera to hang up"


def test_a_slow_reader_gets_the_newest_frame_of_an_http_stream():
    sent = []

    def jpegs():
        for shade in range(250):
            yield plain_jpeg(shade)
            sent.append(shade)

    with mjpeg_camera(jpegs) as url:
        frames = iter(open_any(f"{url}/video"))
        first = next(frames)
        awaited = len(sent) + 40
        eventually(lambda: len(sent) > awaited)
        second = next(frames)
        frames.close()
    assert second.picture((4, 4)).mean() > awaited - 20
    assert second.index - first.index > 20


def test_a_recording_on_a_web_server_is_counted_whole(fake_counter, tmp_path):
    markers.film(tmp_path / "a.mkv", [markers.picture(people) for people in range(12)], rate=2)
    with web_server(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        counts = [(result.frame, result.count) for result in fake_counter.stream(f"{url}/a.mkv")]
        assert {result.clock for result in fake_counter.stream(f"{url}/a.mkv")} == {None}
    assert counts == [(frame, frame) for frame in range(12)]


def test_a_password_reaches_no_output_and_no_page(cli, processes, plaza, tmp_path):
    recording = encode(tmp_path / "a.mkv", [plaza.picture(6)] * 3).read_bytes()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(recording)))
            self.end_headers()
            self.wfile.write(recording)

        def log_message(self, *_):
            pass

    outputs = {"-o": "o.csv", "--video": "o.mp4", "--report": "o.html"}
    with web_server(Camera) as url:
        address = url.replace("//", "//me:hunter2@") + "/a.mkv?key=hunter2"
        options = [part for option, name in outputs.items() for part in (option, tmp_path / name)]
        outcome = cli("count", address, *options, "--model", FROZEN_MODEL)
        assert outcome.status == 0
        server = processes.serve(address, "--model", FROZEN_MODEL, "--fps", 1)
        server.until("live")
        pages = ["/", "/alerts", "/metrics", "/api/cameras", "/api/cameras/camera/history.csv"]
        pages += [f"/cameras/camera/{name}" for name in ("live", "scene", "tune")]
        answers = [server.ask(page) for page in pages]
    assert all(answer.ok for answer in answers)
    said = [outcome.err, server.process.log.read_text(), *(answer.text for answer in answers)]
    said += [(tmp_path / name).read_text("latin-1") for name in outputs.values()]
    assert not [text for text in said if "hunter2" in text]
