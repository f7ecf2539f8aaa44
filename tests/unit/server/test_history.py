import sqlite3
import time
from contextlib import closing
from datetime import UTC

import numpy as np
import pytest
from scenes import result_of

from mopn import MopnError
from mopn.scene.readings import Crossings, Event, Reading, ZoneReading
from mopn.server.storage.history import DAY, History
from mopn.server.storage.period import Period

HOUR = int(time.time() // 3600 - 2) * 3600


def add(history, moment, people, entered=0):
    """Where `entered` is None, the line was not followed."""
    zones = {"=a": ZoneReading(people / 2, None, None, None)}
    crossed = {} if entered is None else {"gate": Crossings(entered, 0)}
    lines = {"gate": crossed.get("gate")}
    history.add(
        "hall", moment, Reading(result_of(np.array([people])), zones, lines, crossed=crossed)
    )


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
    header, first, gap, _ = Period(history, "hall", HOUR, HOUR + 180, 9).csv(UTC).splitlines()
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
    assert "70 of 130 frames came too long" in period.report(UTC)


def test_old_rows_are_thinned_and_totals_and_alerts_outlast_a_restart(history, tmp_path):
    for days in (400, 30, 0):
        add(history, HOUR - days * DAY, 5, entered=2)
    history.announce("hall", Event("start", 1, None, 3, "people", 0, HOUR - 5, HOUR - 9, 5, 5))
    history.flush()
    assert [
        len(list(history.samples("hall", 0, HOUR + 1, seconds))) // 5 for seconds in (1, 60, 3600)
    ] == [1, 2, 3]
    with closing(History(tmp_path / "history.sqlite")) as reopened:
        assert reopened.totals("hall", "gate") == (6, 0)
        (alert,) = reopened.alerts(None, 0, HOUR + 1, 9)
    assert (alert["ended"], alert["cut_short"]) == (HOUR, True)


def test_what_cannot_be_written_is_kept_for_later(history, tmp_path):
    history._writer.execute("PRAGMA busy_timeout = 0")
    add(history, HOUR, 7)
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        history.flush()
    assert "locked" in history.problem
    history.flush()
    assert (history.problem, next(history.samples("hall", HOUR, HOUR + 1, 1)).total) == (None, 7)


def test_a_newer_or_damaged_history_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a")) as database:
        database.execute("PRAGMA user_version = 99")
    (tmp_path / "b").write_text("not a database " * 20)
    for name, cause in (("a", "from a newer mopn"), ("b", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(MopnError, match=cause):
            History(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
