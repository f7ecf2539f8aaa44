"""A disk that fills is named, and what was written before stays valid."""

import csv
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from footage import decode, encode, texture
from paths import FROZEN_MODEL
from scenes import scene

from mopn import IncompleteError
from mopn.datasets.synthetic.plaza import write_clip
from mopn.video.source import open_source

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs file size limits"),
    pytest.mark.usefixtures("fake_engines"),
]
COUNT = [sys.executable, "-B", "-m", "mopn", "count", "--model", FROZEN_MODEL]


@contextmanager
def room_for(size):
    """No file grows beyond `size` bytes. As on a full disk, the last write lands in part."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def stops_at(size, cli, *arguments):
    """Runs `count`, whose last argument is the output that fills. Returns what it printed last."""
    with room_for(size):
        outcome = cli("count", *arguments)
    assert outcome.status == 1
    return outcome.err.splitlines()[-1]


@pytest.mark.parametrize(("option", "size"), [("-o", 100), ("--heads", 300), ("--events", 200)])
def test_a_table_ends_with_a_whole_frame(cli, marked_clip, tmp_path, option, size):
    scene(tmp_path, alert=[{"above": 1, "seconds": 0}])
    output = tmp_path / "out"
    arguments = [marked_clip, "--fps", 5, "--scene", tmp_path / "scene.toml", option, output]
    assert cli("count", *arguments).status == 0
    whole = output.read_text().splitlines(keepends=True)
    assert stops_at(size, cli, *arguments) == f"mopn: {output}: File too large"
    kept = output.read_text().splitlines(keepends=True)
    assert kept == whole[: len(kept)]
    if option == "--events":
        assert [json.loads(line)["frame"] for line in kept] == [0]
    else:
        assert len(kept) > 1
        assert kept[-1].split(",")[0] != whole[len(kept)].split(",")[0]


def test_a_report_that_does_not_fit_leaves_the_earlier_one(cli, marked_clip, tmp_path):
    (report := tmp_path / "r.html").write_text("yesterday")
    said = stops_at(5_000, cli, marked_clip, "--fps", 1, "--report", report)
    assert said == f"mopn: {report}: File too large"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["yesterday"]


def test_an_overlay_that_does_not_fit_plays_up_to_its_last_fragment(cli, tmp_path):
    video = encode(tmp_path / "a.mp4", [texture(0)] * 110)
    arguments = [video, "--megapixels", 0.02, "--video", overlay := tmp_path / "o.mp4"]
    assert cli("count", *arguments).status == 0
    assert "File too large" in stops_at(overlay.stat().st_size * 3 // 4, cli, *arguments)
    frames = []
    with pytest.raises(IncompleteError):
        frames.extend(open_source(overlay))
    assert len(frames) >= 50


@pytest.mark.parametrize("frames", [20, 110], ids=["as it is closed", "midway"])
def test_an_overlay_that_fills_the_disk_gets_no_traceback(plaza, tmp_path, frames):
    write_clip(plaza, video := tmp_path / "a.mp4", frames, rate=25)
    command = [*COUNT, video, "--video", tmp_path / "o.mp4"]
    with room_for(20_000):
        done = subprocess.run(command, capture_output=True, text=True)
    said = [line for line in done.stderr.splitlines() if not line.startswith("Counted")]
    assert (done.returncode, said) == (1, [f"mopn: {tmp_path / 'o.mp4'}: File too large"])


def test_a_full_disk_under_standard_output_gets_one_line(clip):
    command = [*COUNT, clip]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "mopn: standard output: No space left on device\n")


def test_an_output_that_fails_midway_stops_the_count_and_the_others_stay_valid(
    cli, marked_clip, tmp_path, monkeypatch
):
    def write(_self, frame, _reading):
        if frame.index == 5:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("mopn.sinks.report.record.Report.write", write)
    files = ("-o", tmp_path / "o.csv", "--video", tmp_path / "o.mp4")
    outcome = cli("count", marked_clip, *files, "--report", tmp_path / "o.html")
    assert (outcome.status, "No space left" in outcome.err.splitlines()[-1]) == (1, True)
    rows = list(csv.DictReader((tmp_path / "o.csv").read_text().splitlines()))
    assert [int(row["frame"]) for row in rows] == list(range(6))
    assert len(decode(tmp_path / "o.mp4")) == 6
