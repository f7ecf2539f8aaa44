"""`mopn batch --cameras`: each folder's recording, counted in parts."""

import csv
import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
from fake_engine import FakeEngine, find_markers
from footage import encode
from paths import FROZEN_MODEL
from recordings import SMALL, blank, film, write_scene

from mopn.batch import job, parts, workers
from mopn.batch.camera_driver import PARTS_FOLDER
from mopn.engines.options import EngineOptions
from mopn.video.source import open_source

BERLIN = ("--timezone", "Europe/Berlin")


@pytest.fixture
def batch(cli, fake_engines, tmp_path, monkeypatch):
    """From `in` to `out`, in parts of six seconds. Threads stand in for processes."""
    monkeypatch.setattr(workers, "in_processes", workers.in_threads)
    short = replace(parts.PARTS, min_seconds=6, lead_in_seconds=3, picture_seconds=2)
    monkeypatch.setattr(parts, "PARTS", short)
    return partial(
        cli, "batch", tmp_path / "in", "-o", tmp_path / "out", "--cameras", *BERLIN, *SMALL
    )


@pytest.fixture
def counted_parts(monkeypatch):
    """Lists where each part that is counted begins."""
    starts, count_part = [], job._count_part

    def recording(part, *others):
        starts.append(round(part.start))
        return count_part(part, *others)

    monkeypatch.setattr(job, "_count_part", recording)
    return starts


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def summary(tmp_path):
    return {row["camera"]: row for row in rows_of(tmp_path / "out/summary.csv")}


def events_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(("file_seconds", "options"), [(4, ()), (24, ("--fps", 4))])
def test_parts_give_what_count_gives(batch, cli, counted_parts, tmp_path, file_seconds, options):
    door, out = tmp_path / "in/door", tmp_path / "out/door"
    for second in range(0, 24, file_seconds):
        film(door / f"2026-03-14/08-00-{second:02}.mp4", second, second + file_seconds)
    options += ("--interval", "10s", "--every-frame")  # or key frames would fall elsewhere
    events = tmp_path / "events.jsonl"
    alone = cli(
        "count", door, *SMALL, *BERLIN, *options, "--scene", write_scene(door), "--events", events
    )

    assert batch(*options).status == 0

    assert sorted(counted_parts) == [0, 6, 12, 18]
    assert (out / "intervals.csv").read_text() == alone.out
    (start, end), (lone_start, _) = events_of(out / "events.jsonl"), events_of(events)
    assert (start, end["since"], end["peak"]) == (lone_start, 6, 6)
    assert "14 March 2026" in (out / "report.html").read_text("utf-8")
    row = summary(tmp_path)["door"]
    assert [row[column] for column in ("status", "csv", "gate_in", "gate_out", "peak_clock")] == [
        "done",
        "door/intervals.csv",
        "8",
        "4",
        "2026-03-14T08:00:06.000+01:00",
    ]
    assert not (tmp_path / "out" / PARTS_FOLDER).exists()


def test_each_camera_has_its_own_scene_and_model(batch, tmp_path, monkeypatch):
    for camera in ("door", "hall", "yard"):  # as Frigate lays them out
        film(tmp_path / f"in/2026-03-14/07/{camera}/00.00.mp4", 0, 1)
    write_scene(tmp_path / "in/door", "steps")
    write_scene(tmp_path / "out/hall", "seats")
    shutil.copy(FROZEN_MODEL, tmp_path / "in/door/camera.mopn")
    models, engine = [], EngineOptions.engine

    def recording(options):
        models.append(options.model.read_bytes() == FROZEN_MODEL.read_bytes())
        return engine(options)

    monkeypatch.setattr(EngineOptions, "engine", recording)

    assert batch("--scene", write_scene(tmp_path, "usual")).status == 0

    assert models == [True, False]
    for camera, zone in [("door", "steps"), ("hall", "seats"), ("yard", "usual")]:
        (row,) = rows_of(tmp_path / "out" / camera / "intervals.csv")
        assert (row["start"], row["end"][11:16]) == ("2026-03-14T08:00:00+01:00", "08:15")
        assert zone in row


def test_a_second_run_counts_only_the_cameras_that_changed(batch, tmp_path):
    for camera in "ab":
        film(tmp_path / f"in/{camera}/1.mp4", 0, 1)

    def counted(*options):
        lines = batch(*options).err.splitlines()
        return [line[0] for line in lines if ": Counted" in line]

    assert counted() == ["a", "b"]
    table = summary(tmp_path)
    assert (counted(), summary(tmp_path)) == ([], table)
    film(tmp_path / "in/a/2.mp4", 1, 2)
    assert counted() == ["a"]
    write_scene(tmp_path / "in/b")
    assert counted() == ["b"]
    (tmp_path / "out/a/report.html").unlink()
    assert counted() == ["a"]
    assert counted("--interval", "1h") == ["a", "b"]


def test_only_a_part_that_failed_is_counted_again(batch, counted_parts, tmp_path, monkeypatch):
    film(tmp_path / "in/door/1.mp4", 0, 18)
    count_part = job._count_part
    with monkeypatch.context() as patch:
        dying = lambda part, *others: (  # noqa: E731
            workers.WORKER_DIED if round(part.start) == 6 else count_part(part, *others)
        )
        patch.setattr(job, "_count_part", dying)
        assert batch("--interval", "6s").status == 1
    table = tmp_path / "out/door/intervals.csv"
    assert [row["seconds"] for row in rows_of(table)] == ["6.000", "0.000", "6.000"]
    assert "the part from 6 s failed" in summary(tmp_path)["door"]["problem"]

    counted_parts.clear()
    assert (batch("--interval", "6s").status, counted_parts) == (0, [6])
    assert [row["seconds"] for row in rows_of(table)] == ["6.000"] * 3


@pytest.mark.parametrize(("hides_people", "people"), [(True, 0), (False, 6)])
def test_a_part_keeps_its_fullest_frame_and_shows_people_only_if_asked(
    tmp_path, hides_people, people
):
    film(tmp_path / "1.mp4", 5, 7)
    (part,) = parts.divide(open_source(tmp_path), hides_people=hides_people)
    engine = FakeEngine.for_options(EngineOptions(megapixels=SMALL[1]))
    (tmp_path / "part").write_bytes(job.count(part, job.Job(b"", EngineOptions()), engine).part)
    frame, _ = next(parts.PartReader(tmp_path / "part").readings(last_frame=-1))
    assert len(find_markers(frame.picture(frame.size))[0]) == people


def test_a_bad_file_or_camera_is_reported_and_the_rest_go_on(batch, tmp_path):
    film(tmp_path / "in/door/20260314_080000.mp4", 0, 1)
    (tmp_path / "in/door/20260314_080001.mp4").write_bytes(b"junk" * 99)
    for name in ("both/ch1_20260314080000.mp4", "both/ch2_20260314080000.mp4", "square/1.mp4"):
        blank(tmp_path / "in" / name)
    write_scene(tmp_path / "in/square")
    for _ in range(2):
        assert batch().status == 1
        rows = summary(tmp_path)
        for camera, status, cause in [
            ("door", "incomplete", "080001.mp4: it is not a video"),
            ("both", "failed", "two cameras"),
            ("square", "failed", "aspect ratio"),
        ]:
            assert rows[camera]["status"] == status
            assert cause in rows[camera]["problem"]
    assert rows["door"]["frames"] == "5"


def test_options_for_cameras_are_checked_before_any_work(batch, cli, tmp_path):
    blank(tmp_path / "in/door/1.mp4")
    without = cli("batch", tmp_path / "in", "-o", tmp_path / "out", "--interval", "1h")
    assert without.refused("--interval needs --cameras", status=2)
    assert batch("--start", "yesterday").refused("cannot read the start", status=2)
    (tmp_path / "in/door/scene.toml").write_text("size = 3")
    assert batch().refused("scene.toml: size")
    assert not (tmp_path / "out").exists()


def test_a_day_is_divided_evenly_and_a_file_that_cannot_be_sought_in_is_not(tmp_path):
    picture = next(iter(open_source(blank(tmp_path / "1.avi", 200, rate=1)))).picture((32, 32))
    encode(tmp_path / "2.mkv", [picture] * 2, times=[0, 86_000])
    lengths = [part.seconds for part in parts.divide(open_source(tmp_path), hides_people=True)]
    assert lengths == pytest.approx([898] * 96, abs=1)
    (tmp_path / "2.mkv").unlink()
    assert len(parts.divide(open_source(tmp_path), hides_people=True)) == 1
