import csv
import re
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import result_of

from mopn import MopnError
from mopn.clock import DAY
from mopn.scene.readings import Crossings, Event, Reading, ZoneReading
from mopn.server.storage import history as history_module
from mopn.server.storage import period as period_module
from mopn.server.storage.history import History
from mopn.server.storage.period import Period
from mopn.server.storage.report import HistoryReport
from mopn.sinks.report.pictures import Pictures

HOUR = int(time.time() // 3600 - 2) * 3600
YEAR = 365 * DAY
START = Event("start", 1, None, 3, "people", 0, HOUR + 5, HOUR + 1, 12, 12)


def add(history, moment, people, entered=0, alerts=()):
    """Where `entered` is None, the line was not followed."""
    zones = {"=a": ZoneReading(people / 2, None, None, None)}
    crossed = {} if entered is None else {"gate": Crossings(entered, 0)}
    lines = {"gate": crossed.get("gate")}
    result = result_of(np.array([people]))
    history.add("hall", moment, Reading(result, zones, lines, alerts, crossed=crossed))


def alerts_of(history):
    return history.alerts(None, 0, HOUR + 9 * YEAR, 9)


@pytest.fixture
def history(tmp_path):
    with closing(History(tmp_path / "history.sqlite")) as opened:
        yield opened


def test_every_resolution_agrees_and_an_outage_is_a_gap(history):
    for second, people in ((0.1, 10), (0.6, 20), (1.2, 60), (130, 6)):
        add(history, HOUR + second, people, entered=1)
        history.flush()

    def columns(seconds, rows):
        return dict(Period(history, "hall", HOUR, HOUR + seconds, rows).columns())

    assert columns(3, 9)["count"] == [15, 60, None]
    assert columns(180, 9) == {
        "count": [30, None, 6],
        "=a": [15, None, 3],
        "gate_in": [3, None, 1],
        "gate_out": [0, None, 0],
        "gate_seconds": [1.1, None, 1],
    }
    assert columns(3600, 9)["count"] == [24]
    text = "".join(Period(history, "hall", HOUR, HOUR + 180, 9).csv(UTC))
    header, first, gap, _ = text.splitlines()
    assert header == "time,count,'=a,gate_in,gate_out,gate_seconds"
    assert (first.endswith(":00:00+00:00,30.0,15.0,3.0,0.0,1.1"), gap.endswith("+00:00,,,,,")) == (
        True,
        True,
    )


def test_a_row_says_for_how_long_its_line_was_followed(history):
    for half in range(20):  # before the line was drawn
        history.add("hall", HOUR + half / 2, Reading(result_of(np.array([5]))))
    for half in range(20, 130):
        add(history, HOUR + half / 2, 5, entered=1 if half < 60 else None)
    history.flush()
    period = Period(history, "hall", HOUR, HOUR + 120, 9)
    columns = dict(period.columns())
    assert (columns["gate_in"], columns["gate_seconds"]) == ([40, None], [20, 0])
    assert "70 of 130 frames came too long" in HistoryReport(period, UTC).render(Pictures())


def test_old_rows_are_thinned_and_totals_outlast_a_restart(history, tmp_path):
    for hours in range(2200):
        add(history, HOUR - hours * 3600, 5, entered=2)
    history.flush()
    kept = [
        {each.time for each in history.samples("hall", range(0, HOUR + 1, seconds))}
        for seconds in (1, 60, 3600)
    ]
    assert [(HOUR - min(times)) / 3600 for times in kept] == [12 + 3, 90 * 24 + 3, 2199]
    with closing(History(tmp_path / "history.sqlite")) as reopened:
        assert reopened.totals("hall", "gate") == (4400, 0)


@pytest.mark.parametrize("jump", [YEAR, DAY, -YEAR])
def test_a_wrong_clock_deletes_nothing_even_across_restarts(tmp_path, monkeypatch, jump):
    moments = list(range(HOUR - 12 * 3600, HOUR + 1, 1800))
    with closing(History(tmp_path / "history.sqlite")) as history:
        for moment in moments:
            add(history, moment, 5)
    for wrong in (HOUR + jump - 1, HOUR + jump):  # which are in two hours
        monkeypatch.setattr(history_module, "unix_time", lambda wrong=wrong: wrong)
        with closing(History(tmp_path / "history.sqlite")) as history:
            add(history, wrong, 5)
    for seconds in (1, 60):
        stored = history.samples("hall", range(HOUR - DAY, HOUR + 1, seconds))
        assert sorted({each.time for each in stored}) == moments


def test_an_alert_never_ends_before_it_began(history):
    history.announce("hall", START)
    end = history.announce("hall", replace(START, event="end", time=HOUR - YEAR, since=0))
    history.flush()
    (alert,) = alerts_of(history)
    assert (end.since, end.time) == (alert["since"], alert["ended"]) == (START.since, START.time)


def test_an_alert_has_its_true_peak_at_all_times_and_ends_once_after_a_kill(history, tmp_path):
    add(history, HOUR + YEAR, 5)  # from a time when the clock was wrong
    history.announce("hall", START)
    for second, peak in ((6, 12), (7, 20), (8, 38), (9, 38)):
        add(history, HOUR + second, 5, alerts=[replace(START, peak=peak)])
        history.flush()
        assert [(each["peak"], each["ended"]) for each in alerts_of(history)] == [(peak, None)]
    History(tmp_path / "history.sqlite").close()  # a start that fails before anyone can be told
    with closing(History(tmp_path / "history.sqlite")) as reopened:
        (alert,) = reopened.end_abandoned_alerts()
        assert alerts_of(reopened) == [alert._asdict()]
        assert reopened.end_abandoned_alerts() == []
    end = replace(START, event="end", time=HOUR + 9, value=38, peak=38, cut_short=True)
    assert alert.as_end() == end


def test_alerts_that_could_not_be_written_are_written_as_they_are_by_then(history, tmp_path):
    history._writer.execute("PRAGMA busy_timeout = 0")
    history.announce("hall", START)
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        history.flush()
        history.announce("hall", replace(START, event="end", time=HOUR + 8, peak=20))
        history.announce("hall", replace(START, time=HOUR + 9))
        history.flush()
    history.flush()
    assert [(each["ended"], each["peak"]) for each in alerts_of(history)] == [
        (None, 12),
        (HOUR + 8, 20),
    ]


def test_every_upsert_names_its_key_as_sqlite_before_3_35_needs():
    assert re.findall(r"ON CONFLICT\s*(.)", history_module.ADD_SAMPLE) == ["("]


@given(
    frames=st.lists(st.tuples(st.integers(0, 599), st.sampled_from([None, 0, 1, 2])), min_size=1),
    page_cells=st.integers(1, 60),
)
def test_pages_and_columns_hold_the_same_rows(tmp_path_factory, frames, page_cells):
    path = tmp_path_factory.mktemp("history") / "history.sqlite"
    with closing(History(path)) as history, pytest.MonkeyPatch.context() as patch:
        patch.setattr(period_module, "PAGE_CELLS", page_cells)
        for second, entered in frames:
            add(history, HOUR + second, second, entered)
        history.flush()
        period = Period(history, "hall", HOUR + 0.5, HOUR + 599.5, 20)
        _, *rows = csv.reader("".join(period.csv(UTC)).splitlines())
        columns = dict(period.columns())
    cells = [[float(cell) if cell else None for cell in row[1:]] for row in rows]
    assert cells == list(map(list, zip(*columns.values(), strict=True)))
    assert len(rows) == 10
    assert sum(filter(None, columns["gate_in"])) == sum(entered or 0 for _, entered in frames)


def test_what_cannot_be_written_is_kept_for_later(history, tmp_path):
    history._writer.execute("PRAGMA busy_timeout = 0")
    add(history, HOUR, 7)
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        history.flush()
    assert "locked" in history.problem
    history.flush()
    assert (history.problem, history.samples("hall", range(HOUR, HOUR + 1))[0].total) == (None, 7)


def test_a_newer_or_damaged_history_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a")) as database:
        database.execute("PRAGMA user_version = 99")
    (tmp_path / "b").write_text("not a database " * 20)
    for name, cause in (("a", "from a newer mopn"), ("b", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(MopnError, match=cause):
            History(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
