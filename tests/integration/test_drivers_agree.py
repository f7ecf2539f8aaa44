"""`count`, `batch`, the Python API and a served camera share their pipeline and options."""

import csv
import json
import subprocess
import sys
from dataclasses import asdict
from unittest.mock import Mock

import markers
import pytest
from scenes import box, scene
from services import eventually

import mopn
from mopn.batch import workers
from mopn.counting import stream
from mopn.server.cameras.camera import Camera
from mopn.server.cameras.models import Models
from mopn.server.site import CameraEntry

FRAMES = 12
MEGAPIXELS = 0.1
ZONE = {"name": "left", "polygon": box(0, 0, 320, 480)}
GATE = {"name": "gate", "points": [[320, 0], [320, 480]], "inside": [600, 200]}


def serve_one_lap(video, fps, counted_frames, monkeypatch):
    """A camera's readings and events. Each frame waits for the last one, so none is dropped."""
    readings, events = [], []

    def in_step(frames):
        for index, frame in zip(range(FRAMES), frames, strict=False):
            yield frame
            if index in counted_frames:
                eventually(lambda index=index: len(readings) > counted_frames.index(index))
        eventually(lambda: events[-1].cut_short)

    monkeypatch.setattr(stream, "paced", in_step)
    history = Mock(add=lambda _camera, _time, reading: readings.append(reading))
    entry = CameraEntry(
        name="a", source=str(video), scene="scene.toml", fps=fps, megapixels=MEGAPIXELS
    )
    home = video.parents[1]
    camera = Camera(entry, home, home / "data", history, lambda _, event: events.append(event))
    camera.start()
    try:
        eventually(lambda: len(readings) == len(counted_frames))
    finally:
        camera.stop()
        camera.join()
    return readings, events


def cells_of(reading):
    totals = reading.lines["gate"]
    return {
        "frame": str(reading.result.frame),
        "count": f"{reading.result.count:.3f}",
        "left": f"{reading.zones['left'].count:.3f}",
        "gate_in": str(totals.entered) if totals else "",
        "gate_out": str(totals.left) if totals else "",
    }


def timeless(event):
    """A served camera's times are Unix times."""
    return event["event"], event["frame"], round(event["peak"], 3), event["cut_short"]


@pytest.mark.parametrize(
    ("source_rate", "fps", "counts_lines"), [(2, 10, False), (10, 2.5, False), (10, 10, True)]
)
def test_they_give_the_same_readings(
    cli, fake_engines, tmp_path, monkeypatch, source_rate, fps, counts_lines
):
    monkeypatch.setattr(workers, "in_processes", workers.in_threads)  # which get the fake engine
    monkeypatch.setattr(Models, "_engines", {})
    pictures = [markers.picture(markers.five_people(1.5 * n)) for n in range(FRAMES)]
    video = markers.film(tmp_path / "in/a.mp4", pictures, rate=source_rate)
    hall = scene(tmp_path, zone=[ZONE], line=[GATE], alert=[{"above": 1, "seconds": 0.3}])
    options = ("--scene", tmp_path / "scene.toml", "--fps", fps, "--megapixels", MEGAPIXELS)

    counted = cli("count", video, "--events", tmp_path / "events.jsonl", *options)
    assert {row["count"] for row in counted.rows} == {"5.000"}
    assert {bool(row["gate_in"]) for row in counted.rows} == {counts_lines}
    assert counted.rows[-1]["gate_out"] == ("1" if counts_lines else "")
    events = list(map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines()))
    assert [event["cut_short"] for event in events] == [False, True]

    assert cli("batch", tmp_path / "in", "-o", tmp_path / "out", *options).status == 0
    with (tmp_path / "out/a.mp4.csv").open() as file:
        assert list(csv.DictReader(file)) == counted.rows

    from_python = list(hall.read(mopn.Counter(megapixels=MEGAPIXELS).stream(video, fps=fps)))
    frames = [int(row["frame"]) for row in counted.rows]
    served, announced = serve_one_lap(video, fps, frames, monkeypatch)
    expected = [{key: row[key] for key in cells_of(served[0])} for row in counted.rows]
    for readings in (from_python, served):
        assert list(map(cells_of, readings)) == expected
        assert {reading.result.rate for reading in readings} == {min(source_rate, fps)}
    assert [timeless(asdict(event)) for event in announced] == list(map(timeless, events))
    assert [timeless(asdict(event)) for event in from_python[-1].alerts] == [timeless(events[0])]
    calls = [[(call.size, bool(call.state)) for call in each.decoded] for each in fake_engines]
    assert calls == [calls[0]] * 4


WITH_A_NEW_OPTION = """
import dataclasses, pathlib, sys
from mopn import MopnError
from mopn.engines import options

@dataclasses.dataclass(frozen=True, kw_only=True)
class EngineOptions(options.EngineOptions):
    tile_size: int = 0

    def engine(self):
        raise MopnError(f"tiles of {self.tile_size}")

options.EngineOptions = EngineOptions

import mopn
from mopn.batch import job, workers
from mopn.cli.main import run

workers.in_processes = workers.in_threads  # another process would not have the option
video = pathlib.Path(sys.argv[1])
site = f"[[camera]]\\nname = 'a'\\nsource = '{video}'\\ntile_size = 5"
pathlib.Path("site.toml").write_text(site)
run(["count", str(video), "--tile-size", "1"])
run(["batch", str(video.parent), "-o", "out", "--tile-size", "2"])
run(["preview", str(video), "-o", "a.png", "--tile-size", "3"])
run(["serve", str(video), "--port", "0", "--data", "one", "--tile-size", "4"])
run(["serve", "site.toml", "--port", "0", "--data", "site"])
try:
    mopn.Counter(tile_size=6)
except MopnError as error:
    print(error, file=sys.stderr)
print(len({job.Job(b"", EngineOptions(tile_size=size)).fingerprint for size in (1, 2)}))
"""


def test_a_new_engine_option_reaches_them_all_and_the_fingerprint(clip, tmp_path):
    command = [sys.executable, "-c", WITH_A_NEW_OPTION, clip]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    sizes = [line.partition("tiles of ")[2] for line in done.stderr.splitlines()]
    assert (sizes, done.stdout) == (list("123456"), "2\n"), done.stderr
