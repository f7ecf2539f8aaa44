"""Footage in which the camera cannot see, through each command and the Python API."""

import csv
import json
import re

import markers
import pytest
from batches import summary
from faults import blurred, covered, paved, walkers
from footage import save
from reports import gaps_of
from scenes import box, scene

from mopn.batch import workers

pytestmark = pytest.mark.usefixtures("fake_engines")

RATE = 2
SEEING = [paved(walkers(step)) for step in range(8)]
BLIND = {
    "covered": [covered(SEEING[0], (90, 60, 40))] * 10,
    "blurred": [blurred(each, 6) for each in SEEING + SEEING[:2]],
    "frozen": SEEING[-1:] * 24,
}


def filmed(folder, problem):
    return markers.film(folder / "a.mp4", SEEING + BLIND[problem] + SEEING[:2], rate=RATE)


@pytest.mark.parametrize(("problem", "rows"), [("covered", 10), ("blurred", 10), ("frozen", 5)])
def test_rows_keep_their_count_and_an_alert_is_cut_short(cli, tmp_path, problem, rows):
    scene(tmp_path, alert=[{"above": 5}])
    options = ("--scene", tmp_path / "scene.toml", "--events", tmp_path / "events.jsonl")
    outcome = cli("count", filmed(tmp_path, problem), *options)
    assert outcome.status == 0
    seeing = len(outcome.rows) - rows - 2
    assert [row["problem"] for row in outcome.rows] == [""] * seeing + [problem] * rows + [""] * 2
    assert outcome.rows[-3]["count"] == ("8.000" if problem == "frozen" else "0.000")
    events = map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    assert [(each["event"], each["cut_short"]) for each in events] == [
        ("start", False),
        ("end", True),
    ] * 2
    assert re.search(f"cannot see at .*: it is {problem}.*sees again", outcome.err, re.DOTALL)
    assert "mean 8.0 people" in outcome.err
    assert f"could not see in {rows} frames: {rows} {problem}." in outcome.err


def test_the_python_api_gives_the_problem(fake_counter, tmp_path):
    results = fake_counter.stream(filmed(tmp_path, "covered"))
    readings = list(scene(tmp_path, alert=[{"above": 5}]).read(results))
    assert [each.result.problem for each in readings[7:9]] == [None, "covered"]
    assert [event.happened for each in readings for event in each.events] == [
        "started",
        "was cut short",
        "started",
    ]


def test_a_blank_picture_alone_or_among_photographs_has_no_problem(cli, tmp_path):
    for number, picture in enumerate(
        [SEEING[0], BLIND["covered"][0], markers.picture(2, ground=1)]
    ):
        save(tmp_path / f"{number}.png", picture)
    for source in (tmp_path, tmp_path / "1.png"):
        assert {row["problem"] for row in cli("count", source, "--model", "fast").rows} == {""}


@pytest.mark.parametrize(
    ("pictures", "mean"), [(SEEING + BLIND["covered"], "8.0"), (BLIND["covered"], "\N{EN DASH}")]
)
def test_a_report_leaves_blind_frames_out_and_says_so(cli, tmp_path, pictures, mean):
    video = markers.film(tmp_path / "a.mp4", pictures, rate=RATE)
    scene(tmp_path, zone=[{"name": "all", "polygon": box(0, 0, 640, 480)}])
    options = ("--scene", tmp_path / "scene.toml", "--report", tmp_path / "r.html")
    assert cli("count", video, *options).status == 0
    report = (tmp_path / "r.html").read_text("utf-8")
    assert f'<b id="mean">{mean}</b>' in report
    assert "could not see in 10 frames: 10 covered." in report
    assert gaps_of(report) == [(round(100 - 1000 / len(pictures)), 100)]


def test_a_batch_tells_of_blind_frames_beside_a_zone_named_problem(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "in_processes", workers.in_threads)
    filmed(tmp_path / "in", "covered")
    scene(tmp_path, zone=[{"name": "problem", "polygon": box(0, 0, 640, 480)}])
    out = tmp_path / "out"
    assert cli("batch", tmp_path / "in", "-o", out, "--scene", tmp_path / "scene.toml").status == 0
    rows = list(csv.DictReader((out / "a.mp4.csv").read_text().splitlines()))
    assert [(row["problem"], row["problem_2"]) for row in rows[7:9]] == [
        ("8.000", ""),
        ("0.000", "covered"),
    ]
    row = summary(out)["a.mp4"]
    assert (row["status"], row["frames"], row["mean"]) == ("done", "20", "8.000")
    assert "10 covered" in row["problem"]
