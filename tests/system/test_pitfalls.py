"""Faults that users report of other counters, where no other test file is their home."""

import csv
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from itertools import pairwise
from threading import Event

import numpy as np
import pytest
from footage import decode, encode
from scenes import result_with
from services import web_server

from mopn import MopnError
from mopn.drawing.heat import MAX_PEOPLE_PER_SQUARE, draw_heat
from mopn.drawing.overlay import draw_overlay
from mopn.scene.readings import Reading
from mopn.video import live
from mopn.video.frame import Frame, resize


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_4k_video_is_counted_in_bounded_memory(plaza, tmp_path):
    def prepare(stream):
        stream.codec_context.options = {"preset": "ultrafast"}

    pictures = [resize(plaza.picture(6), (3840, 2880))] * 12
    code = """
import sys, mopn
print(*(result.count for result in mopn.Counter().stream(sys.argv[1])))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    command = [sys.executable, "-c", code, encode(tmp_path / "a.mp4", pictures, prepare=prepare)]
    *counts, kilobytes = map(float, subprocess.check_output(command).split())
    assert counts == pytest.approx([len(plaza.heads(6))] * 12, rel=0.25)
    assert kilobytes < 2**20


@pytest.mark.skipif(sys.platform != "linux", reason="sets the XDG folders")
def test_counting_writes_nowhere_but_in_the_cache_folder(plaza, tmp_path):
    video = encode(tmp_path / "a.mp4", [plaza.picture(6)] * 2)
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    subprocess.run(
        [sys.executable, "-m", "mopn", "count", video], cwd=home, env=environment, check=True
    )
    assert list(home.iterdir()) == []


def test_every_frame_has_the_same_legend_and_it_ends_in_the_hottest_colour():
    frame = Frame.of(np.zeros((480, 640, 3), np.uint8), 0, 0.0)
    calm, packed = (
        draw_overlay(frame, Reading(result_with([(300, 100)] * people)), (640, 480), None)[
            -32:, 160:
        ]
        for people in (1, 500)
    )
    assert np.array_equal(calm, packed)
    bar = calm[16][np.ptp(calm[16], axis=1) > 40]
    hottest = draw_heat(np.zeros((1, 1, 3), np.uint8), np.float32([[MAX_PEOPLE_PER_SQUARE]]), 1)[
        0, 0
    ]
    assert len(np.unique(bar, axis=0)) > 50
    assert hottest / hottest.max() == pytest.approx(bar[-1] / bar[-1].max(), abs=0.05)


def test_a_dead_stream_is_retried_with_back_off_which_a_picture_resets(monkeypatch):
    pauses = []

    class Impatient(Event):
        def wait(self, seconds=None):
            pauses.append(seconds)
            if len(pauses) == 7:
                source.stop.set()
                super().wait()

    def connect():
        if len(pauses) == 6:
            yield Frame.of(np.zeros((8, 8, 3), np.uint8), 0, 0.0)
        raise MopnError("refused")

    source = live.LiveSource(connect)
    source.unattended = True
    monkeypatch.setattr(live, "Event", Impatient)
    list(source)
    *failing, after_a_picture = pauses
    assert all(earlier <= later for earlier, later in pairwise(failing))
    assert after_a_picture <= failing[0] < failing[-2] == failing[-1] == 3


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
        outcome = cli("count", address, *options)
        assert outcome.status == 0
        server = processes.serve(address, "--fps", 1)
        server.until("live")
        pages = ["/", "/alerts", "/metrics", "/api/cameras", "/api/cameras/camera/history.csv"]
        pages += [f"/cameras/camera/{name}" for name in ("live", "scene", "tune")]
        answers = [server.ask(page) for page in pages]
    assert all(answer.ok for answer in answers)
    said = [outcome.err, server.process.log.read_text(), *(answer.text for answer in answers)]
    said += [(tmp_path / name).read_text("latin-1") for name in outputs.values()]
    assert not [text for text in said if "hunter2" in text]


def test_an_output_that_fails_midway_stops_the_count_and_the_others_stay_valid(
    cli, clip, tmp_path, monkeypatch
):
    def write(_self, frame, _reading):
        if frame.index == 5:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("mopn.sinks.report.record.Report.write", write)
    files = ("-o", tmp_path / "o.csv", "--video", tmp_path / "o.mp4")
    outcome = cli("count", clip, *files, "--report", tmp_path / "o.html")
    assert (outcome.status, "No space left" in outcome.err.splitlines()[-1]) == (1, True)
    rows = list(csv.DictReader((tmp_path / "o.csv").read_text().splitlines()))
    assert [int(row["frame"]) for row in rows] == list(range(6))
    assert len(decode(tmp_path / "o.mp4")) == 6
