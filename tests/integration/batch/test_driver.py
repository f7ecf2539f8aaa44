"""What `mopn batch` writes, skips and refuses."""

import os
import shutil
from dataclasses import replace
from functools import partial

import markers
import pytest
from batches import SMALL, statuses, summary, video
from footage import encode
from paths import FROZEN_MODEL
from scenes import box, scene

from mopn.batch import driver, job, workers
from mopn.batch.ledger import LEDGER_NAME, open_ledger
from mopn.counting import stream
from mopn.engines.options import EngineOptions
from mopn.model.file import ModelFile


@pytest.fixture
def batch(cli, fake_engines, tmp_path, monkeypatch):
    """From `in` to `out`. Threads stand in for processes, which would not get the fake engine."""
    monkeypatch.setattr(workers, "in_processes", workers.in_threads)
    return partial(cli, "batch", tmp_path / "in", "-o", tmp_path / "out")


def test_each_video_gets_the_csv_that_count_gives(cli, clip, tmp_path):
    top, out = tmp_path / "in", tmp_path / "in" / "counts"
    names = ["a/x.mp4", "b/x.mp4", "X.mp4", "x.avi", "x.mp4"]
    for frames, name in enumerate(names[1:], 1):
        video(top / name, frames, 2 * frames)
    (top / "a").mkdir()
    shutil.copy(clip, top / "a/x.mp4")
    gate = {"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 200]}
    scene(tmp_path, zone=[{"name": "left", "polygon": box(0, 0, 320, 480)}], line=[gate])
    options = ("--scene", tmp_path / "scene.toml", "--fps", 5, "--megapixels", 0.1)
    options += ("--model", FROZEN_MODEL)

    assert cli("batch", top, "-o", out, *options).status == 0

    rows = summary(out)
    assert sorted(rows) == sorted(names)
    assert len({row["csv"].lower() for row in rows.values()}) == len(names)
    assert rows["a/x.mp4"]["csv"] == "a/x.mp4.csv"
    for name, row in rows.items():
        alone = cli("count", top / name, *options)
        assert (out / row["csv"]).read_text() == alone.out
        assert (row["frames"], row["gate_in"]) == (str(len(alone.rows)), alone.rows[-1]["gate_in"])
    assert float(rows["a/x.mp4"]["mean"]) > 5


def test_a_second_run_counts_only_what_changed(batch, tmp_path, monkeypatch):
    one, _ = video(tmp_path / "in/1.mp4"), video(tmp_path / "in/2.mp4")

    def counted(*options):
        outcome = batch(*(options or SMALL))
        assert (outcome.status, set(statuses(tmp_path / "out").values())) == (0, {"done"})
        return sorted(line[0] for line in outcome.err.splitlines() if ": Counted" in line)

    assert counted() == ["1", "2"]
    table = summary(tmp_path / "out")
    assert counted() == []
    assert summary(tmp_path / "out") == table

    os.utime(one, (5, 5))
    assert counted() == ["1"]
    one.write_bytes(one.read_bytes().replace(b"Lavf", b"Lavg"))
    os.utime(one, (5, 5))
    assert counted() == ["1"]
    (tmp_path / "out/2.mp4.csv").unlink()
    assert counted() == ["2"]
    (tmp_path / "out/2.mp4.csv").write_text("frame,time,count\n")
    assert counted() == ["2"]

    one.unlink()
    model = ModelFile.read(FROZEN_MODEL)
    model.write(tmp_path / "m.mopn")
    scene(tmp_path)
    options = ("--megapixels", 0.03)
    for more in [(), ("--fps", 5), ("--scene", tmp_path / "scene.toml")]:
        options += more
        assert counted(*options) == ["2"]
    scene(tmp_path, zone=[{"name": "left", "polygon": box(0, 0, 320, 480)}])
    assert counted(*options) == ["2"]
    options += ("--model", tmp_path / "m.mopn")
    counted(*options)
    model.at_size(1).write(tmp_path / "m.mopn")
    assert counted(*options) == ["2"]
    assert counted(*options) == []
    assert counted(*options, "--threads", 1) == []
    for more in [("--every-frame",), ("--precision", "f32")]:
        options += more
        assert counted(*options) == ["2"]
    prepare = job.Job.prepare
    monkeypatch.setattr(job.Job, "prepare", lambda *given: replace(prepare(*given), version="99"))
    assert counted(*options) == ["2"]


def test_an_interrupted_run_with_other_options_keeps_the_summary(batch, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def summaries():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").glob("summary*")}

    video(tmp_path / "in/1.mp4")
    batch(*SMALL)
    batch(*SMALL, "--fps", 5)
    (whole,) = summaries().values()
    monkeypatch.setattr(driver.Batch, "count", interrupt)
    assert "summary.earlier-1.csv." in batch(*SMALL).err
    batch(*SMALL)
    assert statuses(tmp_path / "out") == {"1.mp4": "pending"}
    assert summaries().keys() == {"summary.csv", "summary.earlier-1.csv"}
    assert summaries()["summary.earlier-1.csv"] == whole


def test_bad_files_are_reported_and_the_rest_go_on(batch, cli, tmp_path):
    top, out = tmp_path / "in", tmp_path / "out"
    video(top / "good.mp4")
    pictures = [markers.picture(seed % 8, (160, 120), ground=seed) for seed in range(30)]
    whole = encode(top / "cut.mkv", pictures).read_bytes()
    (top / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    (top / "noise.mp4").write_bytes(b"\x01" * 999)
    (top / "gone.mp4").symlink_to("nowhere")
    os.mkfifo(top / "pipe.mp4")
    (top / "notes.txt").touch()
    (top / "._good.mp4").touch()
    (top / "loop").symlink_to(top)

    for _ in range(2):
        outcome = batch(*SMALL)
        assert outcome.status == 1
        assert statuses(out) == {"cut.mkv": "incomplete", "good.mp4": "done"} | dict.fromkeys(
            ["gone.mp4", "noise.mp4", "pipe.mp4"], "failed"
        )
        for cause in ("is incomplete", "not a video", "No such file", "a pipe", "a video: 2,"):
            assert cause in outcome.err
    assert "Skipping 2 of 5" in outcome.err
    assert summary(out)["good.mp4"]["mean"] == "1.000"
    assert "damaged" in summary(out)["noise.mp4"]["problem"]
    assert {path.name for path in out.glob("*.*.csv")} == {"cut.mkv.csv", "good.mp4.csv"}
    assert (out / "cut.mkv.csv").read_text() == cli("count", top / "cut.mkv", *SMALL).out


def test_an_unforeseen_error_fails_only_its_video(batch, tmp_path, monkeypatch):
    video(tmp_path / "in/1.mp4"), video(tmp_path / "in/2.mp4")
    real = stream.open_any
    monkeypatch.setattr(stream, "open_any", lambda path, *_: real(path) if "2" in path.name else 0)
    assert "1.mp4: TypeError" in batch(*SMALL).err
    assert statuses(tmp_path / "out") == {"1.mp4": "failed", "2.mp4": "done"}


def test_a_folder_that_cannot_be_read_fails_the_run(batch, tmp_path, monkeypatch):
    video(tmp_path / "in/1.mp4"), video(tmp_path / "in/shut/2.mp4")
    scandir = os.scandir

    def refusing(path):  # permissions do not stop root
        if str(path).endswith("shut"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    outcome = batch(*SMALL)
    assert (outcome.status, statuses(tmp_path / "out")) == (1, {"1.mp4": "done"})
    assert "shut: Permission denied" in outcome.err


def test_awkward_names_are_counted_and_safe_in_a_spreadsheet(batch, tmp_path):
    source = video(tmp_path / "in/=1+1.mp4")
    for name in ["a\r=1.mp4", os.fsdecode(b"\xff.mp4"), "é" * 125 + ".mp4"]:
        shutil.copy(source, source.with_name(name))
    assert batch(*SMALL).status == 0
    rows = summary(tmp_path / "out")
    assert set(rows) == {"'=1+1.mp4", "a\r=1.mp4", "\\udcff.mp4", "é" * 125 + ".mp4"}
    assert rows["'=1+1.mp4"]["csv"] == "'=1+1.mp4.csv"
    assert "Skipping 4 of 4" in batch(*SMALL).err


@pytest.mark.parametrize("name", ["x.mp4.csv", "summary.csv", LEDGER_NAME])
def test_an_input_is_never_overwritten(batch, tmp_path, name):
    before = (source := video(tmp_path / "in/x.mp4")).read_bytes()
    (tmp_path / "out").mkdir()
    source.symlink_to(source.rename(tmp_path / "out" / name))
    assert batch().refused("it is also an input", status=2)
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause", "status"),
    [
        (("--fps", 0), "frame rate", 2),
        (("--megapixels", 99), "megapixels", 2),
        (("--workers", 0), "--workers", 2),
        (("--threads", 0), "threads must be", 2),
        (("--ray", "no-port", "--device", "cuda"), "--device", 2),
        (("--ray", "no-port", "--threads", 2), "--threads", 2),
        (("--model", "absent.mopn"), "cannot read the model absent.mopn", 1),
        (("--scene", "absent.toml"), "cannot read absent.toml", 1),
    ],
)
def test_bad_options_are_refused_before_any_work(batch, tmp_path, options, cause, status):
    video(tmp_path / "in/x.mp4")
    assert batch(*options).refused(cause, status)
    assert not (tmp_path / "out").exists()


def test_unusable_folders_are_refused(batch, tmp_path):
    out = tmp_path / "out"
    assert batch().refused("cannot read the folder")
    (tmp_path / "in").mkdir()
    assert batch().refused("no videos")
    video(tmp_path / "in/x.mp4")
    out.touch()
    assert batch().refused("it is not a folder")
    out.unlink()
    out.mkdir()
    with open_ledger(out, ""):
        assert batch().refused("another run is using it")
    (out / LEDGER_NAME).write_text("not a database" * 99)
    assert batch().refused("is damaged")


def test_videos_for_a_gpu_share_one_engine(cli, fake_engines, tmp_path, monkeypatch):
    video(tmp_path / "in/1.mp4"), video(tmp_path / "in/2.mp4")
    devices, engine = [], EngineOptions.engine

    def recording(options):
        devices.append(options.device)
        return engine(options)

    monkeypatch.setattr(EngineOptions, "engine", recording)
    outcome = cli("batch", tmp_path / "in", "-o", tmp_path / "out", "--device", "cuda", *SMALL)
    assert (outcome.status, devices) == (0, ["cuda"])
