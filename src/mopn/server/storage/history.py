"""Keeps measurements and alerts in SQLite. An outage is the absence of rows."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from mopn.errors import MopnError
from mopn.scene.measures import LINE_IN, LINE_OUT, MEASURES, Series
from mopn.scene.readings import GAP_SECONDS, Crossings, Event, Reading

SCHEMA_VERSION = 1
HOUR = 3600
DAY = 86_400
RETENTION = {1: DAY // 2, 60: 90 * DAY, HOUR: None}  # by the seconds in a row; None is for ever
PRUNE_EVERY = 600  # seconds
MAX_PENDING = 50_000  # rows that wait in memory while the disk fails
FOLLOWED = "followed"  # a kind of sample that is not a measure: see the schema
SCHEMA = f"""
BEGIN;
-- kind is a measure's, such as count or zone. For a running total, such as a line's in or out,
-- total is what was added in that time. A line also has the kind followed, whose total is the
-- seconds in which a crossing would have been counted.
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
START_ALERT = """
INSERT INTO alerts VALUES (:camera, :alert, :zone, :above, :unit, :since, :time, NULL, :peak, 0)
"""
END_ALERT = """
UPDATE alerts SET ended = :time, peak = :peak, cut_short = :cut_short
WHERE camera = :camera AND alert = :alert AND ended IS NULL
"""
END_ABANDONED_ALERTS = """
UPDATE alerts SET cut_short = 1, ended = max(started, coalesce(
    (SELECT max(time) FROM samples WHERE seconds = 1 AND camera = alerts.camera), 0
)) WHERE ended IS NULL
"""
TOTALS = """
SELECT camera, kind, name, sum(total) FROM samples
WHERE seconds = ? AND kind = ? GROUP BY camera, kind, name
"""

_Statement = tuple[str, dict[str, Any]]  # SQL, and its parameters

log = logging.getLogger(__name__)


class _Key(NamedTuple):
    """The first columns of a row of `samples`, which identify it."""

    camera: str
    seconds: int
    time: int
    kind: str
    name: str


class _Summary(NamedTuple):
    """The other columns, which sum up the row's frames."""

    frames: int
    total: float
    low: float
    high: float

    def merged(self, other: "_Summary") -> "_Summary":
        return _Summary(
            frames=self.frames + other.frames,
            total=self.total + other.total,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
        )


class Sample(NamedTuple):
    """One series of one camera, over the slot that begins at the Unix time `time`."""

    time: int
    kind: str
    name: str
    frames: int
    total: float
    low: float
    high: float


def resolution_for(start: float, end: float, max_rows: int) -> int:
    """Return the shortest slot, in seconds, that reaches back to `start` in few enough rows."""
    for seconds, kept in RETENTION.items():
        if kept and start >= time.time() - kept and (end - start) / seconds <= max_rows:
            return seconds
    return max(RETENTION)


class History:
    """The database of every camera's past.

    Cameras add to memory, and `flush` alone writes to the disk, so a slow disk stalls no camera.
    """

    def __init__(self, path: Path):
        self.problem: str | None = None  # why the last flush failed
        self.flushed = time.monotonic()  # when one last succeeded
        self._path = path
        self._lock = Lock()  # guards what is pending, and changes to the totals
        self._pending_samples: dict[_Key, _Summary] = {}
        self._pending_alerts: list[_Statement] = []
        self._last_frame_times: dict[str, float] = {}
        self._last_pruned = 0.0
        try:
            self._writer = sqlite3.connect(path, check_same_thread=False)
            self._prepare_database()
            self._totals = self._read_totals()
        except sqlite3.Error as error:
            raise MopnError(f"cannot open the history {path}: {error}") from error
        self.totals_at_start = self._totals.copy()

    def _prepare_database(self) -> None:
        """Create the tables if they are new, and end the alerts that a kill left on."""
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

    def _read_totals(self) -> dict[tuple[str, str, str], float]:
        """Return the running totals of all time, by camera, kind and name."""
        return {
            (camera, kind, name): total
            for measure in MEASURES
            if measure.rollup == "sum"
            for camera, kind, name, total in self._writer.execute(TOTALS, (HOUR, measure.kind))
        }

    def total(self, camera: str, series: Series) -> float:
        """Return a running total of all time, including what is not yet written."""
        total = self._totals.get((camera, series.measure.kind, series.name), 0)
        return round(total, series.measure.decimals or None)

    def totals(self, camera: str, line: str) -> Crossings:
        """Return a line's crossings of all time."""
        return Crossings(
            entered=int(self.total(camera, Series(LINE_IN, line))),
            left=int(self.total(camera, Series(LINE_OUT, line))),
        )

    def add(self, camera: str, moment: float, reading: Reading) -> None:
        """Record the stored measurements of a frame that was counted at the Unix time `moment`."""
        measurements = reading.measurements()
        values = {
            (each.kind, each.name): each.sample for each in measurements if each.sample is not None
        }
        step = self._step_to(camera, moment)
        for line in reading.lines:
            values[FOLLOWED, line] = step if line in reading.crossed else 0
        with self._lock:
            for each in measurements:
                if each.added:
                    key = (camera, each.kind, each.name)
                    self._totals[key] = self._totals.get(key, 0) + each.added
            for (kind, name), value in values.items():
                summary = _Summary(frames=1, total=value, low=value, high=value)
                for seconds in RETENTION:
                    slot = int(moment // seconds) * seconds
                    self._queue(_Key(camera, seconds, slot, kind, name), summary)

    def _step_to(self, camera: str, moment: float) -> float:
        """Return the seconds since the camera's last frame, bounded in case the clock was set."""
        step = moment - self._last_frame_times.get(camera, moment)
        self._last_frame_times[camera] = moment
        return min(max(step, 0), GAP_SECONDS)

    def _queue(self, key: _Key, summary: _Summary) -> None:
        earlier = self._pending_samples.get(key)
        self._pending_samples[key] = earlier.merged(summary) if earlier else summary

    def announce(self, camera: str, event: Event) -> None:
        """Record the start or the end of an alert, whose times must be Unix times."""
        statement = START_ALERT if event.event == "start" else END_ALERT
        with self._lock:
            self._pending_alerts.append((statement, {"camera": camera, **asdict(event)}))

    def flush(self) -> None:
        """Write what is pending, or keep it for the next try. Only one thread may call this."""
        with self._lock:
            samples, self._pending_samples = self._pending_samples, {}
            alerts, self._pending_alerts = self._pending_alerts, []
        try:
            with self._writer:
                self._writer.executemany(ADD_SAMPLE, (key + row for key, row in samples.items()))
                for statement, values in alerts:
                    self._writer.execute(statement, values)
                self._prune()
        except sqlite3.Error as error:
            if self.problem is None:
                log.error("cannot write the history, and will keep trying: %s", error)
            self.problem = str(error)
            self._requeue(samples, alerts)
        else:
            self.problem = None
            self.flushed = time.monotonic()

    def _requeue(self, samples: dict[_Key, _Summary], alerts: list[_Statement]) -> None:
        """Put back what could not be written. If that is too much, drop its finest rows."""
        if len(samples) > MAX_PENDING:
            finest = min(key.seconds for key in samples)
            log.error("dropping the unwritten history in rows of %d s", finest)
            samples = {key: row for key, row in samples.items() if key.seconds > finest}
        with self._lock:
            self._pending_alerts = alerts + self._pending_alerts
            for key, row in samples.items():
                self._queue(key, row)

    def _prune(self) -> None:
        """Delete the rows that have outlived their retention, if it is time to look."""
        now = time.time()
        if now - self._last_pruned < PRUNE_EVERY:
            return
        cameras = self._writer.execute(
            "SELECT DISTINCT camera FROM samples WHERE seconds = ?", (HOUR,)
        )
        for (camera,) in cameras.fetchall():
            self._writer.executemany(
                "DELETE FROM samples WHERE seconds = ? AND camera = ? AND time < ?",
                [(seconds, camera, now - kept) for seconds, kept in RETENTION.items() if kept],
            )
        self._last_pruned = now

    def samples(self, camera: str, start: float, end: float, seconds: int) -> Iterator[Sample]:
        """Yield the slots of `seconds` that overlap a period, oldest first."""
        with closing(sqlite3.connect(self._path)) as database:
            rows = database.execute(
                "SELECT time, kind, name, frames, total, low, high FROM samples "
                "WHERE seconds = ? AND camera = ? AND time > ? AND time < ? ORDER BY time",
                (seconds, camera, start - seconds, end),
            )
            yield from map(Sample._make, rows)

    def alerts(
        self, camera: str | None, start: float, end: float, limit: int
    ) -> list[dict[str, Any]]:
        """Return the alerts that were on in a period, newest first. None is every camera."""
        with closing(sqlite3.connect(self._path)) as database:
            database.row_factory = sqlite3.Row
            rows = database.execute(
                "SELECT * FROM alerts WHERE camera = coalesce(?, camera) AND started < ? "
                "AND coalesce(ended, ?) >= ? ORDER BY started DESC LIMIT ?",
                (camera, end, end, start, limit),
            )
            return [dict(row) | {"cut_short": bool(row["cut_short"])} for row in rows]

    def close(self) -> None:
        self.flush()
        self._writer.close()
