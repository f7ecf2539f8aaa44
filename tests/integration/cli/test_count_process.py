"""`mopn count` as a process of its own: signals, pipes and a terminal."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter

import pytest
from footage import decode, encode
from paths import FROZEN_MODEL
from scenes import scene


def start(*arguments):
    command = [sys.executable, "-m", "mopn", "count", "--model", FROZEN_MODEL, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def long_clip(plaza, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("long") / "long.mp4", [plaza.picture(5)] * 600)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_valid_files_that_agree(long_clip, tmp_path, stop):
    with start(long_clip, "--video", tmp_path / "o.mp4") as process:
        lines = [process.stdout.readline() for _ in range(6)]
        process.send_signal(stop)
        lines += process.stdout.readlines()
        assert process.stderr.read().splitlines()[1:] == ["mopn: interrupted"]
    assert process.returncode == 1
    assert all(line.count(",") == 3 and line.endswith("\n") for line in lines)
    assert len(decode(tmp_path / "o.mp4")) == len(lines) - 1 < 600


def test_a_kill_leaves_whole_rows_an_overlay_that_plays_and_the_earlier_report(long_clip, tmp_path):
    scene(tmp_path, alert=[{"above": 1, "seconds": 0}])
    (tmp_path / "r.html").write_text("yesterday")
    outputs = {"video": "o.mp4", "heads": "h.csv", "events": "e.jsonl", "report": "r.html"}
    options = [f"--{kind}={tmp_path / name}" for kind, name in outputs.items()]
    with start(long_clip, "--scene", tmp_path / "scene.toml", *options) as process:
        lines = [process.stdout.readline() for _ in range(70)]
        process.kill()
        lines += process.stdout.readlines()
    assert all(line.count(",") == 3 and line.endswith("\n") for line in lines)
    heads = Counter(line.split(",")[0] for line in (tmp_path / "h.csv").read_text().splitlines())
    assert len(heads) >= len(lines) - 1
    for frame, _, count, _ in (line.split(",") for line in lines[1 : len(heads)]):
        assert abs(heads[frame] - float(count)) <= 0.501
    assert json.loads((tmp_path / "e.jsonl").read_text())["frame"] == 0
    assert len(decode(tmp_path / "o.mp4")) >= 50
    assert (tmp_path / "r.html").read_text() == "yesterday"


def test_a_closed_pipe_ends_it_quietly_and_finishes_the_other_outputs(long_clip, tmp_path):
    with start(
        long_clip, "--video", tmp_path / "o.mp4", "--report", tmp_path / "r.html"
    ) as process:
        process.stdout.readline()
        process.stdout.readline()
        process.stdout.close()
        assert [line for line in process.stderr if not line.startswith("Counted")] == []
    assert process.returncode == 1
    assert 1 <= len(decode(tmp_path / "o.mp4")) < 600
    assert "Broken pipe" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_progress_bar(clip, tmp_path):
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "mopn", "count", clip, "-o", tmp_path / "a.csv"]
    command += ["--model", FROZEN_MODEL]
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        while b"Counted" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"Counting" in shown
    assert b"100%" in shown
