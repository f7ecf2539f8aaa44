"""Counts, line totals and alerts in SQLite. An outage is the absence of rows."""

import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from mopn.errors import MopnError
from mopn.scene.readings import GAP_SECONDS, Crossings, Event, Reading

SCHEMA_VERSION = 1
DAY = 86_400
RETENTION = {1: DAY // 2, 60: 90 * DAY, 3600: None}  # by the seconds in a row; None is for ever
PRUNE_EVERY = 600
MOST_PENDING = 50_000  # rows that wait in memory while the disk fails
SCHEMA = f"""
BEGIN;
-- kind is count or zone; or for a line in or out, whose total is the crossings in that time,
-- or followed, whose total is the seconds in which a crossing would have been counted.
CREATE TABLE samples (
    camera TEXT, seconds INTEGER, time INTEGER, kind TEXT, name TEXT,
    frames INTEGER, total REAL, low REAL, high REAL,
    PRIMARY KEY (seconds, camera, time, kind, name)
) WITHOUT ROWID;
CREATE TABLE alerts (
    camera TEXT, alert INTEGER, zone TEXT, above REAL, unit TEXT,
    since REAL, started REAL, ended REAL, peak REAL, cut_short INTEGER
);
CREATE INDEX alerts_by_time ON alerts (started);
CREATE INDEX open_alerts ON alerts (camera, alert) WHERE ended IS NULL;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
ADD_SAMPLE = """
INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    frames = frames + excluded.frames, total = total + excluded.total,
    low = min(low, excluded.low), high = max(high, excluded.high)
"""
START_ALERT = "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?, 0)"
END_ALERT = """
UPDATE alerts SET ended = ?, peak = ?, cut_short = ?
WHERE camera = ? AND alert = ? AND ended IS NULL
"""
END_ABANDONED_ALERTS = """
UPDATE alerts SET cut_short = 1, ended = max(started, coalesce(
    (SELECT max(time) FROM samples WHERE seconds = 1 AND camera = alerts.camera), 0
)) WHERE ended IS NULL
"""

_Key = tuple[str, int, int, str, str]
_Values = tuple[int, float, float, float]

log = logging.getLogger(__name__)


class Sample(NamedTuple):
    time: int
    kind: str
    name: str
    frames: int
    total: float
    low: float
    high: float


def resolution_for(start: float, end: float, most_rows: int) -> int:
    """The finest that still reaches back to `start`, and is not too many rows."""
    for seconds, kept in RETENTION.items():
        if kept and start >= time.time() - kept and (end - start) / seconds <= most_rows:
            return seconds
    return max(RETENTION)


class History:
    """Cameras add to memory, and `flush` alone touches the disk, so a slow one stalls nobody."""

    def __init__(self, path: Path):
        self._path, self._lock = path, Lock()
        self._samples: dict[_Key, _Values] = {}
        self._changes: list[tuple[str, tuple[Any, ...]]] = []
        self._added: dict[str, float] = {}  # the moment of each camera's last frame
        self._pruned, self.flushed = 0.0, time.monotonic()
        self.problem: str | None = None
        try:
            self._writer = sqlite3.connect(path, check_same_thread=False)
            self._totals = self._open()
            self.totals_at_start = self._totals.copy()
        except sqlite3.Error as error:
            raise MopnError(f"cannot open the history {path}: {error}") from error

    def _open(self) -> Counter[tuple[str, str, str]]:
        database = self._writer
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise MopnError(
                f"{self._path} has schema {version}, from a newer mopn: upgrade to open it"
            )
        database.execute("PRAGMA journal_mode = WAL")
        if version == 0:
            database.executescript(SCHEMA)
        with database:
            database.execute(END_ABANDONED_ALERTS)
        totals = database.execute(
            "SELECT camera, kind, name, sum(total) FROM samples "
            "WHERE seconds = 3600 AND kind IN ('in', 'out') GROUP BY 1, 2, 3"
        )
        return Counter({(camera, kind, name): round(total) for camera, kind, name, total in totals})

    def totals(self, camera: str, line: str) -> Crossings:
        return Crossings(self._totals[camera, "in", line], self._totals[camera, "out", line])

    def add(self, camera: str, moment: float, reading: Reading) -> None:
        step, self._added[camera] = moment - self._added.get(camera, moment), moment
        step = min(max(step, 0), GAP_SECONDS)  # the clock may have been set
        values = {("count", ""): reading.result.count}
        values |= {("zone", name): zone.count for name, zone in reading.zones.items()}
        values |= {("followed", name): step * (name in reading.crossed) for name in reading.lines}
        with self._lock:
            for name, (entered, left) in reading.crossed.items():
                values |= {("in", name): entered, ("out", name): left}
                self._totals.update({(camera, "in", name): entered, (camera, "out", name): left})
            for (kind, name), value in values.items():
                for seconds in RETENTION:
                    slot = int(moment // seconds) * seconds
                    self._pend((camera, seconds, slot, kind, name), (1, value, value, value))

    def _pend(self, key: _Key, new: _Values) -> None:
        old = self._samples.get(key, (0, 0, new[2], new[3]))
        self._samples[key] = (
            old[0] + new[0],
            old[1] + new[1],
            min(old[2], new[2]),
            max(old[3], new[3]),
        )

    def announce(self, camera: str, event: Event) -> None:
        """Its times are Unix times."""
        what = (event.zone, event.above, event.unit, event.since, event.time, event.peak)
        with self._lock:
            self._changes.append(
                (START_ALERT, (camera, event.alert, *what))
                if event.event == "start"
                else (END_ALERT, (event.time, event.peak, event.cut_short, camera, event.alert))
            )

    def flush(self) -> None:
        """For one thread. What cannot be written is tried again next time."""
        with self._lock:
            samples, changes = self._samples, self._changes
            self._samples, self._changes = {}, []
        try:
            with self._writer:
                self._writer.executemany(ADD_SAMPLE, (key + row for key, row in samples.items()))
                for change in changes:
                    self._writer.execute(*change)
                self._prune()
            self.problem, self.flushed = None, time.monotonic()
        except sqlite3.Error as error:
            if self.problem is None:
                log.error("cannot write the history, and will keep trying: %s", error)
            self.problem = str(error)
            if len(samples) > MOST_PENDING:
                finest = min(seconds for _, seconds, *_ in samples)
                log.error("dropping the unwritten history in rows of %d s", finest)
                samples = {key: row for key, row in samples.items() if key[1] > finest}
            with self._lock:
                self._changes[:0] = changes
                for key, row in samples.items():
                    self._pend(key, row)

    def _prune(self) -> None:
        if (now := time.time()) - self._pruned < PRUNE_EVERY:
            return
        for (camera,) in self._writer.execute(
            "SELECT DISTINCT camera FROM samples WHERE seconds = 3600"
        ).fetchall():
            self._writer.executemany(
                "DELETE FROM samples WHERE seconds = ? AND camera = ? AND time < ?",
                [(seconds, camera, now - kept) for seconds, kept in RETENTION.items() if kept],
            )
        self._pruned = now

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path)) as database:
            yield database

    def samples(self, camera: str, start: float, end: float, seconds: int) -> Iterator[Sample]:
        with self._reading() as database:
            rows = database.execute(
                "SELECT time, kind, name, frames, total, low, high FROM samples "
                "WHERE seconds = ? AND camera = ? AND time > ? AND time < ? ORDER BY time",
                (seconds, camera, start - seconds, end),
            )
            yield from map(Sample._make, rows)

    def alerts(
        self, camera: str | None, start: float, end: float, most: int
    ) -> list[dict[str, Any]]:
        """Those that were on in the period, newest first."""
        with self._reading() as database:
            database.row_factory = sqlite3.Row
            rows = database.execute(
                "SELECT * FROM alerts WHERE camera = coalesce(?, camera) AND started < ? "
                "AND coalesce(ended, ?) >= ? ORDER BY started DESC LIMIT ?",
                (camera, end, end, start, most),
            )
            return [dict(row) | {"cut_short": bool(row["cut_short"])} for row in rows]

    def close(self) -> None:
        self.flush()
        self._writer.close()
