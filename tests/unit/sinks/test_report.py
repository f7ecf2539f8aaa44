"""The report of a run, from made-up readings."""

import tracemalloc
from collections import Counter
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import FRAME, gaps_of, reading_of, report_of, rows_of, text_of
from scenes import box, scene

from mopn.clock import DAY, HOUR, parse_start
from mopn.drawing.shapes import SceneDrawing
from mopn.scene.readings import Crossings, Event, ZoneReading
from mopn.sinks.report import alerts
from mopn.sinks.report.record import Report

DASH = "\N{EN DASH}"
ONE_IN = {"gate": Crossings(1, 0)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "r.html"


def alert(number, since, until, **fields):
    """The start and the end of one."""
    end = replace(Event("end", number, None, number, "people", 0, until, since, 9, 9), **fields)
    return [replace(end, event="start", cut_short=False), end]


def test_a_day_opens_with_its_period_peak_and_totals(path):
    def reading_at(time):
        is_peak = time == 14 * HOUR + 32 * 60
        return reading_of(108 if is_peak else 12, {"gate": Crossings(1 + 9 * is_peak, 2)})

    report = report_of(path, range(0, DAY, 60), reading_at, "2026-03-14")
    assert [text_of(report, each) for each in ("period", "peak", "peak-time", "counted")] == [
        *("Saturday 14 March 2026", "108", "Sat 14 Mar, 14:32", "100%")
    ]
    busiest = f"Sat 14 Mar, 14:00{DASH}15:00, with 69 in"
    assert rows_of(report, "totals") == [["gate", "1,449", "2,880", busiest]]
    assert rows_of(report, "intervals")[14] == ["14:00", "13.6", "108", "100%"]
    assert "Sat 14 Mar, 14:32:00, frame 872" in report
    assert ('id="week"' in report, gaps_of(report)) == (False, [])
    assert len(report) < 300_000


@pytest.mark.parametrize(
    ("day", "hours", "early"),
    [
        ("2026-03-29", 23, ["01:00", "03:00", "04:00", "05:00"]),
        ("2026-10-25", 25, ["01:00", "02:00 CEST", "02:00 CET", "03:00"]),
    ],
)
def test_hours_follow_a_change_of_the_clocks(path, day, hours, early):
    times = range(0, hours * HOUR, 600)
    report = report_of(path, times, lambda time: reading_of(time / HOUR, ONE_IN), day)
    *rows, total = rows_of(report, "intervals", 1)
    assert [name for name, *_ in rows[1:5]] == early
    assert [row[1] for row in (*rows, total)] == ["6"] * hours + [str(6 * hours)]
    assert text_of(report, "peak-time").endswith(", 23:50")


@settings(max_examples=8)
@given(
    zone=st.sampled_from(["Europe/Berlin", "Asia/Kolkata", "America/Santiago", "Pacific/Chatham"]),
    lost=st.sets(st.integers(1, 27), max_size=4),
)
def test_a_month_has_local_days_and_an_average_week(tmp_path_factory, zone, lost):
    start = "2026-03-20T09:20"
    times = [time for time in range(0, 29 * DAY, 5000) if time // DAY not in lost]
    origin = parse_start(start, ZoneInfo(zone))
    local = {time: datetime.fromtimestamp(origin + time, ZoneInfo(zone)) for time in times}

    def reading_at(time):
        return reading_of(100 * local[time].weekday() + local[time].hour, ONE_IN)

    path = tmp_path_factory.mktemp("month") / "r.html"
    report = report_of(path, times, reading_at, start, zone)
    days = rows_of(report, "intervals", 1)[:-1]
    assert {name.rstrip("*"): int(entered) for name, entered, _ in days if entered != DASH} == (
        Counter(f"{each:%a} {each.day}" for each in local.values())
    )
    counted = {(each.weekday(), each.hour) for each in local.values()}
    assert [cells for _, *cells in rows_of(report, "week")] == [
        [str(100 * day + hour) if (day, hour) in counted else DASH for day in range(7)]
        for hour in range(24)
    ]


def test_a_long_period_has_months_and_names_its_years(path):
    times = range(0, 151 * DAY, DAY // 2)
    report = report_of(path, times, lambda _: reading_of(3, ONE_IN), "2026-11-01", "Asia/Tokyo")
    assert [row[:2] for row in rows_of(report, "intervals", 1)] == [
        *(["November", "60"], ["December", "62"], ["January", "62"]),
        *(["February", "56"], ["March", "62"], ["All", "302"]),
    ]
    assert text_of(report, "peak-time") == "Sun 1 Nov 2026, 00:00"


def test_a_gap_is_a_gap_and_a_slow_camera_is_none(path):
    times = [time for time in range(0, 600, 5) if not 150 <= time < 300]
    report = report_of(path, times, lambda _: reading_of(3))
    assert (gaps_of(report), text_of(report, "counted")) == ([(25, 50)], "75%")
    assert rows_of(report, "intervals")[5] == ["0:02:30", DASH, DASH, "0%"]


def test_a_crossing_in_a_frame_with_a_problem_is_in_the_total_and_its_count_in_no_figure(path):
    def reading_at(time):
        reading = reading_of(50 if time == 2 else 5, ONE_IN)
        return replace(reading, result=replace(reading.result, problem=time == 2 and "blurred"))

    report = report_of(path, range(4), reading_at)
    assert (rows_of(report, "totals")[0][1], text_of(report, "peak")) == ("4", "5.0")


def test_zones_have_their_density_and_every_threshold_is_shown(path, tmp_path):
    zones = [{"name": name, "polygon": box(0, 0, 9, 9)} for name in ("hall", "sky")]
    geometry = scene(tmp_path, zone=zones, alert=[{"zone": "sky", "above": 77}]).geometry

    def reading_at(time):
        hall, sky = ZoneReading(time, time / 4, None, None), ZoneReading(1, None, None, None)
        return reading_of(9, zones={"hall": hall, "sky": sky})

    report = report_of(path, range(5), reading_at, scene=SceneDrawing(geometry))
    assert rows_of(report, "zones") == [
        ["hall", "2.0", "4.0", "0.50", "1.00", "0:00:04"],
        ["sky", "1.0", "1.0", DASH, DASH, "0:00:00"],
    ]
    assert rows_of(report, "thresholds")[0][:2] == ["sky above 77 people", "0"]
    assert report.count('class="limit"') == report.count(">77</span>") == 1
    assert report.count("Alert threshold") == 1


def test_alerts_are_in_the_order_of_their_start_and_one_that_is_on_has_no_end(path):
    long, short = alert(1, 1, 8), alert(2, 3, 4, cut_short=True)
    last = alert(3, 6, 9, cut_short=True, frame=9)
    events = {1: long[:1], 3: short[:1], 5: short[1:], 6: last[:1], 8: long[1:], 9: last[1:]}
    report = report_of(path, range(10), lambda time: reading_of(9, events=events.get(time, ())))
    assert [(row[0], row[3]) for row in rows_of(report, "alerts")] == [
        ("0:00:01", "0:00:08"),
        ("0:00:03", "0:00:04 (cut short)"),
        ("0:00:06", "Still on"),
    ]


def test_alerts_past_the_longest_list_are_still_in_every_total(path, monkeypatch):
    monkeypatch.setattr(alerts, "MAX_LISTED_ALERTS", 3)

    def reading_at(time):
        return reading_of(9, events=alert(1, time, time + time // 10))

    report = report_of(path, range(0, 100, 10), reading_at)
    assert [row[1] for row in rows_of(report, "alerts")] == ["7 s", "8 s", "9 s"]
    assert rows_of(report, "thresholds")[0][1:] == ["10", "9.0", "9 s", "45 s"]
    assert "The 3 longest of 10 alerts" in report


def test_a_day_takes_the_memory_of_an_hour(path):
    zones = {f"zone {n}": ZoneReading(n, n / 9, None, None) for n in range(5)}
    sizes = {}
    tracemalloc.start()
    try:
        report = Report(
            path, "day", (replace(FRAME, time=0), reading_of(0, ONE_IN, zones=zones)), None
        )
        for time in range(0, DAY + 1, 5):
            frame = FRAME.of(FRAME.picture(FRAME.size).copy(), time, time)
            report.write(frame, reading_of(time, ONE_IN, zones=zones))  # each is a new peak
            if time in (HOUR, DAY):
                sizes[time] = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sizes[DAY] < sizes[HOUR] + 1e6
