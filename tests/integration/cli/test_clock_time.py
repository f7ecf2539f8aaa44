"""`mopn count` with a clock: starts, intervals, formats, and a folder of videos."""

import json
import shutil
import subprocess
import tracemalloc
from datetime import datetime
from xml.etree import ElementTree

import markers
import openpyxl
import pytest
from footage import save
from recordings import SMALL, blank, film, write_scene
from scenes import box, scene

import mopn
from mopn.sinks import workbook
from mopn.sinks.run import Run

pytestmark = pytest.mark.usefixtures("fake_engines")
BERLIN = ("--timezone", "Europe/Berlin")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return film(tmp_path_factory.mktemp("whole") / "cam_20260314_235950.mp4")


@pytest.fixture
def count(cli, tmp_path):
    """Gives the outcome, and the alerts."""

    def counted(source, *options):
        events = tmp_path / "events.jsonl"
        scene_options = ("--scene", write_scene(tmp_path), "--events", events)
        outcome = cli("count", source, *SMALL, *BERLIN, *scene_options, *options)
        return outcome, [json.loads(line) for line in events.read_text().splitlines()]

    return counted


def name_at(second):
    return (
        f"cam_20260314_2359{50 + second}" if second < 10 else f"cam_20260315_0000{second - 10:02}"
    )


@pytest.mark.parametrize("overlap", [0, 2])
def test_a_video_in_six_files_gives_its_crossings_and_its_alerts(count, whole, tmp_path, overlap):
    for second in range(0, 24, 4):
        film(tmp_path / f"in/{name_at(second)}.mp4", second, min(second + 4 + overlap, 24))
    (one, one_events), (six, six_events) = count(whole), count(tmp_path / "in")

    assert six.status == 0
    for column in ("frame", "time", "clock"):
        assert [row[column] for row in six.rows] == [row[column] for row in one.rows]
    for column, people in [("gate_in", 8), ("gate_out", 4)]:
        assert int(six.rows[-1][column]) == int(one.rows[-1][column]) == people
    assert six_events == one_events
    start, end = six_events
    assert start["since_clock"] == end["since_clock"] == "2026-03-14T23:59:56.000+01:00"
    assert start["clock"] == "2026-03-15T00:00:01.000+01:00"
    assert "2026-03-14T23:59:50+01:00 (Europe/Berlin), from the files' names." in six.err


def test_a_gap_has_empty_rows_and_ends_an_alert(count, tmp_path):
    film(tmp_path / "in/20260314_080000.mp4", 6, 12)
    film(tmp_path / "in/20260314_080200.mp4", 12, 14)
    outcome, events = count(tmp_path / "in", "--interval", "1m")
    assert [list(row.values())[:4] for row in outcome.rows] == [
        ["2026-03-14T08:00:00+01:00", "2026-03-14T08:01:00+01:00", "6.000", "6.000"],
        ["2026-03-14T08:01:00+01:00", "2026-03-14T08:02:00+01:00", "0.000", ""],
        ["2026-03-14T08:02:00+01:00", "2026-03-14T08:03:00+01:00", "2.000", "6.000"],
    ]
    assert ",".join(outcome.rows[0]) == (
        "start,end,seconds,count,west,count_peak,west_peak,gate_in,gate_out"
    )
    assert [(each["time"], each["cut_short"]) for each in events] == [(5, False), (5.8, True)]


def test_files_may_differ_in_size_and_rate_but_not_in_shape_from_the_scene(count, tmp_path):
    film(tmp_path / "in/1.mp4", 0, 2)
    film(tmp_path / "in/2.mp4", 2, 4, size=(480, 270))
    film(tmp_path / "in/3.mp4", 4, 6, size=(480, 360), rate=10)
    outcome, _ = count(tmp_path / "in", "--interval", "2s")
    assert [(row["start"], row["seconds"], row["count"]) for row in outcome.rows] == [
        ("0", "2.000", "3.000"),
        ("2", "0.000", ""),
        ("4", "2.000", "3.000"),
    ]
    assert outcome.status == 1
    assert "2.mp4 is 480x270" in outcome.err
    assert "seconds into the footage" in outcome.err


def test_a_given_start_outranks_the_name_in_python_too(cli, marked_clip, tmp_path):
    video = shutil.copy(marked_clip, tmp_path / "20200101_120000.mp4")
    outcome = cli("count", video, "--start", "2026-10-25T02:59:59+02:00", *BERLIN, "--fps", 1)
    clocks = ["2026-10-25T02:59:59.000+02:00", "2026-10-25T02:00:00.000+01:00"]
    assert [row["clock"] for row in outcome.rows] == clocks
    assert outcome.err.endswith("from --start.\n")

    counter = mopn.Counter()
    start = datetime.fromisoformat(clocks[0])
    results = counter.stream(tmp_path, fps=1, start=start, timezone="Europe/Berlin")
    assert [each.clock.isoformat(timespec="milliseconds") for each in results] == clocks
    west = cli("count", video, "--timezone", "-03:30", "--fps", 1)
    assert west.rows[0]["clock"] == "2020-01-01T12:00:00.000-03:30"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--interval", "7m"), "divide a day"),
        (("--interval", "1m"), "images have no times"),
        (("--start", "2026-03-14T08:00"), "images have no times"),
        (("--timezone", "Berlin"), "Europe/Berlin"),
        (("-o", "counts.xls"), ".csv, .xlsx or .jsonl"),
    ],
)
def test_wrong_options_are_refused(cli, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "1.jpg", markers.picture(1))
    assert cli("count", tmp_path, *options).refused(cause, status=2)


def test_a_day_takes_the_memory_of_an_hour(cli, fake_engines, tmp_path, monkeypatch):
    hour = blank(tmp_path / "hour.mkv", seconds=4, times=list(range(0, 3600, 180)))
    (tmp_path / "day").mkdir()
    for number in range(24):
        shutil.copy(hour, tmp_path / f"day/20260314_{number:02}0000.mkv")
    held, add = {}, Run.add

    def measuring(run, frame, result):
        add(run, frame, result)
        fake_engines[0].decoded.clear()
        held.setdefault(frame.time // 3600, []).append(tracemalloc.get_traced_memory()[0])

    monkeypatch.setattr(Run, "add", measuring)
    outputs = ("--interval", "1m", "-o", tmp_path / "a.xlsx", "--report", tmp_path / "a.html")
    tracemalloc.start()
    try:
        cli("count", tmp_path / "day", "--megapixels", 0.02, *outputs)
    finally:
        tracemalloc.stop()
    assert min(held[23]) < min(held[1]) + 400_000  # under a kilobyte for each frame


def test_json_lines_have_the_csvs_values(cli, marked_clip, tmp_path):
    cli("count", marked_clip, "--start", "2026-03-14", *BERLIN, "-o", tmp_path / "a.JSONL")
    assert json.loads((tmp_path / "a.JSONL").read_text().splitlines()[1]) == {
        "frame": 1,
        "time": 0.1,
        "count": 5,
        "problem": None,
        "clock": "2026-03-14T00:00:00.100+01:00",
    }


def test_rows_that_do_not_fit_a_sheet_go_on_to_the_next(cli, marked_clip, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 13)
    cli("count", marked_clip, "-o", tmp_path / "a.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets
    assert [[row[0] for row in sheet.values] for sheet in sheets] == [
        ["frame", *range(12)],
        ["frame", *range(12, 20)],
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs libreoffice-calc")
def test_libreoffice_finds_real_dates_and_names_that_are_text(cli, marked_clip, tmp_path):
    names = ["=1+1", "007", "1/2", "<r>a</r>", "入口", "start"]
    scene(tmp_path, zone=[{"name": name, "polygon": box(0, 0, 320, 480)} for name in names])
    options = ("--scene", tmp_path / "scene.toml", "--start", "2026-10-25T02:59:59+02:00", *BERLIN)
    cli("count", marked_clip, *options, "--interval", "1s", "-o", tmp_path / "a.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "fods", "a.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300, capture_output=True)

    def cells(row):
        office = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
        return [
            (cell.get(f"{office}value-type"), "".join(cell.find("{*}p").itertext()))
            for cell in row[:9]
            if len(cell)
        ]

    headings, first, *_ = ElementTree.parse(tmp_path / "a.fods").iterfind(".//{*}table-row")
    expected = ["start", "end", "seconds", "count", *names[:5]]
    assert cells(headings) == [("string", heading) for heading in expected]
    assert cells(first)[:4] == [
        ("date", "2026-10-25 02:59:59 +02:00"),
        ("date", "2026-10-25 02:00:00 +01:00"),
        ("float", "1"),
        ("float", "5"),
    ]
