import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from footage import decode, encode, save
from scenes import scene

from mopn.model.file import DEFAULT_MODEL


def start(*arguments):
    command = [sys.executable, "-m", "mopn", "count", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def long_clip(plaza, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("long") / "long.mp4", [plaza.picture(5)] * 600)


def test_a_video_gives_a_row_a_frame_and_a_summary(cli, counter, clip):
    outcome = cli("count", clip)
    assert outcome.status == 0
    assert outcome.out.splitlines() == [
        "frame,time,count",
        *(f"{each.frame},{each.frame / 10:.3f},{each.count:.3f}" for each in counter.stream(clip)),
    ]
    assert outcome.err.startswith("Counted 20 frames")
    assert outcome.err.count("\n") == 1


def test_fps_keeps_the_sources_indices_and_o_takes_the_rows(cli, clip, tmp_path):
    assert cli("count", clip, "--fps", 2, "-o", tmp_path / "a.csv").out == ""
    rows = [line.rsplit(",", 1)[0] for line in (tmp_path / "a.csv").read_text().splitlines()]
    assert rows == ["frame,time", "0,0.000", "5,0.500", "10,1.000", "15,1.500"]


def test_images_are_named_as_text_and_have_times_only_if_given_a_rate(cli, plaza, tmp_path):
    for name in ["=1+1.jpg", 'b, "é".jpg']:
        save(tmp_path / name, plaza.picture(5))
    rows = cli("count", tmp_path).rows
    assert [(row["time"], row["file"]) for row in rows] == [("", "'=1+1.jpg"), ("", 'b, "é".jpg')]
    assert [row["time"] for row in cli("count", tmp_path, "--folder-fps", 4).rows] == [
        "0.000",
        "0.250",
    ]
    assert cli("count", tmp_path, "--fps", 1).refused("frame rate", status=2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("two\nlines.mp4", None, "No such file"),
        ("empty.mp4", b"", "empty"),
        ("junk.mp4", b"junk" * 999, "not a video"),
        ("junk.jpg", b"junk" * 999, "not an image"),
        ("notes.txt", b"some words\n" * 999, "not a video"),
        (
            "silence.wav",
            b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0@\x1f\0\0\1\0\x08\0"
            b"data\4\0\0\0\0\0\0\0",
            "no video track",
        ),
    ],
)
def test_a_bad_source_gets_one_line_and_destroys_nothing(cli, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    earlier = tmp_path / "counts.csv"
    earlier.write_text("yesterday")
    assert cli("count", tmp_path / name, "-o", earlier, "--video", tmp_path / "o.mp4").refused(
        cause
    )
    assert earlier.read_text() == "yesterday"
    assert not (tmp_path / "o.mp4").exists()


def test_an_empty_folder_and_an_unknown_kind_of_url_are_refused(cli, tmp_path):
    assert cli("count", tmp_path).refused("no images")
    outcome = cli("count", "ftp://admin:secret@127.0.0.1:9/a")
    assert outcome.refused("cannot read ftp streams")
    assert "secret" not in outcome.err


@pytest.mark.parametrize(
    "options",
    [
        ["--fps", "0"],
        ["--fps", "nan"],
        ["--fps", "x"],
        ["--nonsense"],
        ["--video", "a.gif"],
        ["--folder-fps", "2"],
    ],
)
def test_wrong_usage_exits_2(cli, clip, options):
    assert cli("count", clip, *options).refused("mopn: ", status=2)


def test_an_output_never_replaces_an_input(cli, clip, plaza, tmp_path):
    video, model = Path(shutil.copy(clip, tmp_path)), Path(shutil.copy(DEFAULT_MODEL, tmp_path))
    image = save(tmp_path / "stills" / "1.jpg", plaza.picture(0))
    (tmp_path / "soft.mp4").symlink_to(video)
    os.link(video, tmp_path / "hard.mp4")
    before = [path.read_bytes() for path in (video, model, image)]
    for arguments in [
        [video, "-o", video],
        [video, "--video", tmp_path / "stills" / ".." / video.name],
        [video, "--video", tmp_path / "soft.mp4"],
        [video, "--video", tmp_path / "hard.mp4"],
        [video, "--model", model, "-o", model],
        [image.parent, "-o", image],
        [video, "-o", tmp_path / "x.mp4", "--video", tmp_path / "x.mp4"],
    ]:
        assert cli("count", *arguments).refused("it is also", status=2)
    assert [path.read_bytes() for path in (video, model, image)] == before


def test_an_output_that_cannot_be_made_is_refused_before_any_work(cli, clip, tmp_path):
    assert cli("count", clip, "--video", tmp_path / "no" / "a.mp4").refused("no folder")
    assert cli("count", clip, "-o", tmp_path).refused("is a folder")


def test_an_incomplete_source_keeps_its_rows_and_exits_1(cli, plaza, tmp_path):
    save(tmp_path / "1.jpg", plaza.picture(0))
    (tmp_path / "2.jpg").write_text("junk")
    outcome = cli("count", tmp_path)
    assert (outcome.status, [row["file"] for row in outcome.rows]) == (1, ["1.jpg"])
    assert "skipped 1 of 2" in outcome.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_valid_files_that_agree(long_clip, tmp_path, stop):
    with start(long_clip, "--video", tmp_path / "o.mp4") as process:
        lines = [process.stdout.readline() for _ in range(6)]
        process.send_signal(stop)
        lines += process.stdout.readlines()
        assert process.stderr.read().splitlines()[1:] == ["mopn: interrupted"]
    assert process.returncode == 1
    assert all(line.count(",") == 2 and line.endswith("\n") for line in lines)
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
    assert all(line.count(",") == 2 and line.endswith("\n") for line in lines)
    heads = Counter(line.split(",")[0] for line in (tmp_path / "h.csv").read_text().splitlines())
    assert len(heads) >= len(lines) - 1
    for frame, _, count in (line.split(",") for line in lines[1 : len(heads)]):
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
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        while b"Counted" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"Counting" in shown
    assert b"100%" in shown


def test_a_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['scipy'] = None; from mopn.cli.main import main; main()"
    command = [sys.executable, "-c", code, "evaluate", tmp_path, "--dataset", "mall"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[train]" in done.stderr


def test_the_demo_says_it_is_rendered_and_counts_it_well(cli, tmp_path):
    outcome = cli("demo", "--folder", tmp_path)
    assert "rendered" in outcome.err
    assert f"Overlay: {tmp_path / 'overlay.mp4'}" in outcome.err
    assert float(outcome.err.split("Mean absolute error: ")[1].split(".\n")[0]) < 3
    assert cli("demo", tmp_path / "overlay.mp4", "--folder", tmp_path).refused(
        "also an input", status=2
    )
