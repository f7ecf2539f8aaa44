"""A camera's history, CSV, alerts and report, as the API gives them."""

import csv
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from reports import gaps_of, pictures_of, reading_of, rows_of, text_of
from scenes import box, camera, scene
from starlette.testclient import TestClient

from mopn.clock import DAY, HOUR
from mopn.scene.readings import Crossings, Event, ZoneReading
from mopn.server.api import history as api
from mopn.server.cameras.camera import Camera, Latest
from mopn.server.service import Service
from mopn.server.site import SITE
from mopn.server.storage import history, period, report
from mopn.server.web.app import build_app
from mopn.video.frame import Frame

NOW = int(datetime.fromisoformat("2026-11-02T12:00+01:00").timestamp())
OCTOBER = {"start": "2026-10-01", "end": "2026-11-01"}
FLOOR = [[-3, 8], [3, 8], [3, 16], [-3, 16]]


class Hall:
    """A served camera that is not started, so that a test writes its past."""

    def __init__(self, folder, source, **keys):
        entry = {"name": "hall", "source": str(source), "scene": "scene.toml"}
        site = SITE.check({"camera": [entry], "timezone": "Europe/Berlin"} | keys, "site")
        self.service = Service(site, folder, folder / "data")
        self.history = self.service.history
        self.client = TestClient(build_app(self.service, None), base_url="http://127.0.0.1")

    def count(self, times, reading):
        for time in times:
            self.history.add("hall", time, reading)
        self.history.flush()

    def alert(self, since, until=None, number=1):
        start = Event("start", number, None, 3, "people", 0, since + 1, since, 9, 9)
        self.history.announce("hall", start)
        if until:
            self.history.announce("hall", replace(start, event="end", time=until))

    def get(self, file, **query):
        return self.client.get(f"/api/cameras/hall/{file}", params=query)

    def report(self, **query):
        return self.get("report.html", **query).text

    def rows(self, **query):
        return list(csv.DictReader(self.get("history.csv", **query).text.splitlines()))


@pytest.fixture
def hall(fake_engines, marked_clip, tmp_path, monkeypatch, request):
    for module in (api, history, period, report):
        monkeypatch.setattr(module, "unix_time", lambda: NOW)
    zone = {"name": "foyer", "polygon": camera()(FLOOR)}
    floor = {"image": camera()(FLOOR), "metres": FLOOR}  # of 48 m²
    line = {"name": "gate", "points": box(0, 400, 600, 400)[:2], "inside": [0, 0]}
    scene(tmp_path, zone=[zone], line=[line], floor=floor, alert=[{"above": 40}])
    served = Hall(tmp_path, marked_clip, **getattr(request, "param", {}))
    with closing(served.history):
        yield served


@pytest.mark.parametrize(
    ("query", "before", "after"),
    [
        ({}, "02:59:00+02:00", "02:00:00+01:00"),
        ({"timezone": "Europe/London"}, "01:59:00+01:00", "01:00:00+00:00"),
        ({"utc_offset": 330}, "06:29:00+05:30", "06:30:00+05:30"),
    ],
)
def test_the_csv_follows_the_sites_zone_or_the_one_asked_for(hall, query, before, after):
    rows = hall.rows(start="2026-10-25T00:59Z", end="2026-10-25T01:01Z", **query)
    assert [row["time"] for row in rows] == [f"2026-10-25T{each}" for each in (before, after)]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"timezone": "Berlin"}, "such as Europe/Berlin"),
        ({"start": "yesterday"}, "start"),
        ({"start": -5, "end": 5}, "must be from 0"),
        ({"start": "9999-01-01", "end": "9999-01-02"}, "must be from 0"),
        ({"end": "inf"}, "must end after it starts"),
    ],
)
def test_a_wrong_zone_or_time_is_named(hall, query, cause):
    answer = hall.get("history.csv", **query)
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize("minutes_are_kept", [True, False])
def test_a_month_comes_in_local_days(hall, tmp_path, minutes_are_kept):
    opening = (datetime.fromisoformat(f"2026-10-{day:02}T08:00Z") for day in range(1, 32))
    times = [each.timestamp() + hour * HOUR for each in opening for hour in range(8)]
    hall.count(times, reading_of(5, {"gate": Crossings(60, 0)}))
    if not minutes_are_kept:
        with closing(sqlite3.connect(tmp_path / "data/history.sqlite")) as database, database:
            database.execute("DELETE FROM samples WHERE seconds < ? AND time < ?", (HOUR, times[9]))
    month = hall.report(**OCTOBER)
    assert text_of(month, "period") == "Thursday 1 October 2026 to Saturday 31 October 2026"
    assert [row[1] for row in rows_of(month, "intervals", 1)] == ["480"] * 31 + ["14,880"]
    assert rows_of(month, "week", 1)[12] == ["12:00", *["60"] * 7]
    peak = "10:00" if minutes_are_kept else "10:00\N{EN DASH}11:00"
    assert text_of(month, "peak-time") == f"Thu 1 Oct, {peak}"


def test_nothing_is_said_of_the_future(hall):
    hall.count(range(NOW - 600, NOW), reading_of(5))
    hall.alert(NOW - 120)
    hall.history.flush()
    asked = {"start": NOW - 600, "end": NOW + HOUR}
    rows, page = hall.rows(**asked), hall.report(**asked)
    assert (len(rows), {row["count"] for row in rows}) == (600, {"5.0"})
    assert hall.get("history", **asked).json()["times"][-1] == NOW - 1
    assert text_of(page, "period") == "Monday 2 November 2026, 11:50 to 12:00"
    assert rows_of(page, "alerts")[0][:4] == ["Mon 2 Nov, 11:58:00", "2 min", "9.0", "Still on"]
    later = {"start": NOW + 10, "end": NOW + HOUR}
    assert (hall.rows(**later), hall.get("report.html", **later).status_code) == ([], 404)
    assert hall.client.get("/api/alerts", params=later).json() == []


def test_no_alert_vanishes_and_they_are_listed_by_their_start(hall, monkeypatch):
    monkeypatch.setattr(history, "READ_ROWS", 7)
    monkeypatch.setattr(api, "READ_ROWS", 500)
    first = NOW - 5 * HOUR
    hall.alert(first - 5, NOW - 1, number=3)
    for time in range(first, first + 6000, 10):
        for number in (1, 2):  # at one moment, which the end of a read may fall between
            hall.alert(time, time + 5, number)
    hall.count([first], reading_of(5))
    page = hall.report()
    began = [row[0] for row in rows_of(page, "alerts")]
    assert (text_of(page, "alert-count"), len(began), began) == ("1,201", 1201, sorted(began))
    listed = hall.client.get("/api/alerts").json()
    assert len({(each["alert"], each["since"]) for each in listed}) == len(listed) == 1201
    assert hall.client.get("/api/alerts?limit=9").json() == listed[:9]


@pytest.mark.parametrize(("step", "slot"), [(1.3, 1), (5, 1), (60, 1), (90, 60), (300, 60)])
def test_a_slow_camera_has_only_its_true_outage(hall, step, slot):
    end = NOW if slot == 1 else NOW - DAY
    start = end - 3000 * (1 if slot == 1 else 6)
    times = np.arange(start - 9.5 * step, end, step)
    lost = (times >= start + 0.4 * (end - start)) & (times < start + 0.6 * (end - start))
    hall.count(times[~lost], reading_of(7, {"gate": Crossings(1, 0)}))
    asked = {"start": start, "end": end}
    series = hall.get("history", **asked).json()
    columns = dict(series["columns"])
    gap = np.flatnonzero([each is None for each in columns["count"]]) / len(series["times"])
    assert (series["seconds"], set(columns["count"])) == (slot, {7, None})
    assert (gap[0], gap[-1]) == pytest.approx((0.4, 0.6), abs=0.021)
    assert sum(filter(None, columns["gate_in"])) == np.sum(times[~lost] >= start)
    assert [float(row["count"] or 0) or None for row in hall.rows(**asked)] == columns["count"]
    assert gaps_of(hall.report(**asked)) == [pytest.approx((40, 60), abs=2)]


@pytest.mark.parametrize(("stored", "shown"), [(3.5, "3.50"), (None, "0.50")])
def test_density_is_that_of_the_time_or_else_from_the_present_floor(hall, stored, shown):
    hall.count([NOW - 9], reading_of(30, zones={"foyer": ZoneReading(24, stored, None, None)}))
    page = hall.report()
    assert rows_of(page, "zones")[0][:5] == ["foyer", "24.0", "24", shown, shown]
    assert rows_of(page, "thresholds")[0][:2] == ["Whole picture above 40 people", "0"]
    assert list(hall.rows()[0]) == ["time", "count", "foyer"]


@pytest.mark.parametrize(
    ("hall", "is_sharp"), [({}, False), ({"privacy": "off"}, True)], indirect=["hall"]
)
def test_the_reports_picture_keeps_no_detail_unless_privacy_is_off(hall, monkeypatch, is_sharp):
    hall.count([NOW - 9], reading_of(5))
    assert pictures_of(hall.report()) == []
    noise = np.random.default_rng(0).integers(0, 256, (120, 160, 1), np.uint8).repeat(3, axis=2)
    latest = Latest(Frame.of(noise), reading_of(5), None, NOW, None)
    monkeypatch.setattr(Camera, "latest", latest)
    (picture,) = pictures_of(hall.report())
    assert (picture.std() > 10) == is_sharp
