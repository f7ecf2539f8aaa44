"""Keeps measurements and alerts in SQLite. An outage is the absence of rows."""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from mopn.clock import DAY, HOUR, MINUTE
from mopn.errors import MopnError
from mopn.scene.measures import COUNT, LINE_IN, LINE_OUT, MEASURES, ZONE_PER_M2, Series
from mopn.scene.readings import GAP_SECONDS, Crossings, Event, Reading
from mopn.server.clock import unix_time
from mopn.server.storage.alerts import AlertLog, AlertRow, write_alerts

SCHEMA_VERSION = 1
SECONDS_KEPT = DAY // 2
RETENTION = {1: SECONDS_KEPT, MINUTE: 90 * DAY, HOUR: None}  # by a row's seconds; None is for ever
SPARE_HOURS = 3  # are kept besides, since a wrong clock adds hours that hold only a moment
PRUNE_EVERY = 600  # seconds
STUCK_AFTER = 3  # seconds without a write, after which alerts no longer wait for the disk
MAX_PENDING = 50_000  # rows that wait in memory while the disk fails
READ_ROWS = 5000  # of a long read, that are in memory at once
FOLLOWED = "followed"  # a kind of sample that is not a measure: see the schema
SCHEMA = f"""
BEGIN;
-- kind is a measure's, such as count or zone. For a running total, such as a line's in or out,
-- total is what was added in that time. A line also has the kind followed, whose total is the
-- seconds in which a crossing would have been counted. A zone with a floor has per_m2, for reports.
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
INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (seconds, camera, time, kind, name) DO UPDATE SET
    frames = frames + excluded.frames, total = total + excluded.total,
    low = min(low, excluded.low), high = max(high, excluded.high)
"""
# Age is measured in hours that have rows, so a wrong clock cannot make the rows seem old.
PRUNE = """
DELETE FROM samples WHERE seconds = :seconds AND camera = :camera AND time < (
    SELECT DISTINCT time FROM samples WHERE seconds = :hour AND camera = :camera AND time <= :now
    ORDER BY time DESC LIMIT 1 OFFSET :hours
)
"""
ABANDONED_ALERTS = """
SELECT *, (SELECT max(time) FROM samples WHERE seconds = 1 AND camera = alerts.camera AND time <= ?)
FROM alerts WHERE ended IS NULL
"""
SAMPLE_COLUMNS = "time, kind, name, frames, total, low, high"
IN_PERIOD = "seconds = :seconds AND camera = :camera AND time >= :start AND time < :end"
# A look-up for each slot between the first and the last stored: a scan would read every series.
SAMPLES_OF_SERIES = f"""
WITH RECURSIVE slots (slot) AS (
    SELECT min(time) FROM samples WHERE {IN_PERIOD}
    UNION ALL SELECT slot + :seconds FROM slots
    WHERE slot < (SELECT max(time) FROM samples WHERE {IN_PERIOD})
)
SELECT {SAMPLE_COLUMNS} FROM slots CROSS JOIN samples
WHERE seconds = :seconds AND camera = :camera AND time = slot AND kind = :kind AND name = :name
"""
FRAMES = f"""
SELECT time, frames FROM samples
WHERE seconds = :seconds AND camera = :camera AND kind = '{COUNT.kind}'
"""
FRAMES_BEFORE = f"{FRAMES} AND time < :start ORDER BY time DESC LIMIT :margin"
FRAMES_AFTER = f"{FRAMES} AND time >= :end ORDER BY time LIMIT :margin"
# An hour of the period that no longer has its minutes.
PRUNED_HOUR = f"""
SELECT time FROM samples WHERE {IN_PERIOD} AND time + {HOUR} <= coalesce(
    (SELECT min(time) FROM samples WHERE seconds = {MINUTE} AND camera = :camera), :end + {HOUR}
) LIMIT 1
"""
ALERTS_BEFORE = """
SELECT rowid, * FROM alerts
WHERE (started, rowid) < (:started, :rowid) AND camera = coalesce(:camera, camera)
AND coalesce(ended, max(started, :now)) >= :start
ORDER BY started DESC, rowid DESC LIMIT :rows
"""
TOTALS = """
SELECT camera, kind, name, sum(total) FROM samples
WHERE seconds = ? AND kind = ? GROUP BY camera, kind, name
"""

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


def _in_period(camera: str, slots: range) -> dict[str, Any]:
    """Return the parameters of `IN_PERIOD`."""
    return {"camera": camera, "start": slots.start, "end": slots.stop, "seconds": slots.step}


class History:
    """The database of every camera's past.

    Cameras add to memory, and `flush` alone writes to the disk, so a slow disk stalls no camera.
    """

    def __init__(self, path: Path):
        self.problem: str | None = None  # why the last flush failed
        self.flushed = time.monotonic()  # when one last succeeded
        self.flush_wanted = threading.Event()  # an alert is waiting for one
        self._path = path
        self._lock = threading.Lock()  # guards what is pending, and changes to the totals
        self._pending_samples: dict[_Key, _Summary] = {}
        self._alerts = AlertLog()
        self._alerts_saved = threading.Event()
        self._last_frame_times: dict[str, float] = {}
        self._last_pruned = -math.inf  # monotonic
        try:
            self._writer = sqlite3.connect(path, check_same_thread=False)
            self._prepare_database()
            self._totals = self._read_totals()
        except sqlite3.Error as error:
            raise MopnError(f"cannot open the history {path}: {error}") from error
        self.totals_at_start = self._totals.copy()

    def _prepare_database(self) -> None:
        """Create the tables if they are new."""
        database = self._writer
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise MopnError(
                f"{self._path} has schema {version}, from a newer mopn: upgrade to open it"
            )
        database.execute("PRAGMA journal_mode = WAL")
        if version == 0:
            database.executescript(SCHEMA)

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
        for name, zone in reading.zones.items():
            if zone.per_m2 is not None:  # the zone may have another area by the time it is read
                values[ZONE_PER_M2.kind, name] = zone.per_m2
        step = self._step_to(camera, moment)
        for line in reading.lines:
            values[FOLLOWED, line] = step if line in reading.crossed else 0
        with self._lock:
            self._alerts.raise_peaks(camera, reading.alerts)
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

    def announce(self, camera: str, event: Event) -> Event:
        """Record an alert's start or end, in Unix times, and return it as it is stored."""
        with self._lock:
            self._alerts_saved.clear()
            self.flush_wanted.set()
            return self._alerts.record(camera, event)

    def wait_for_alerts(self) -> None:
        """Wait until what was announced is on the disk, unless the disk is failing or stuck."""
        self._alerts_saved.wait(self.flushed + STUCK_AFTER - time.monotonic())

    def end_abandoned_alerts(self) -> list[AlertRow]:
        """Cut short the alerts that a kill left on where their cameras' rows end."""
        rows = [
            AlertRow(*columns).ended_at(last_seen or 0, cut_short=True)
            for *columns, last_seen in self._read(ABANDONED_ALERTS, (unix_time(),))
        ]
        with self._lock:
            for row in rows:
                self._alerts.queue(row)
        self.flush()
        return rows

    def flush(self) -> None:
        """Write what is pending, or keep it for the next try. Only one thread may call this."""
        with self._lock:
            self.flush_wanted.clear()
            samples, self._pending_samples = self._pending_samples, {}
            alerts = self._alerts.take_unwritten()
        try:
            with self._writer:
                self._writer.executemany(ADD_SAMPLE, (key + row for key, row in samples.items()))
                write_alerts(self._writer, alerts)
                self._prune(unix_time())
        except sqlite3.Error as error:
            if self.problem is None:
                log.error("cannot write the history, and will keep trying: %s", error)
            self.problem = str(error)
            self._requeue(samples, alerts)
        else:
            self.problem = None
            self.flushed = time.monotonic()
        with self._lock:
            if not self.flush_wanted.is_set():
                self._alerts_saved.set()

    def _requeue(self, samples: dict[_Key, _Summary], alerts: list[AlertRow]) -> None:
        """Put back what could not be written. If that is too much, drop its finest rows."""
        if len(samples) > MAX_PENDING:
            finest = min(key.seconds for key in samples)
            log.error("dropping the unwritten history in rows of %d s", finest)
            samples = {key: row for key, row in samples.items() if key.seconds > finest}
        with self._lock:
            self._alerts.put_back(alerts)
            for key, row in samples.items():
                self._queue(key, row)

    def _prune(self, now: float) -> None:
        """Delete the rows that have outlived their retention, if it is time to look."""
        if time.monotonic() - self._last_pruned < PRUNE_EVERY:
            return
        cameras = self._writer.execute(
            "SELECT DISTINCT camera FROM samples WHERE seconds = ?", (HOUR,)
        ).fetchall()
        common = {"hour": HOUR, "now": now}
        for (camera,), (seconds, kept) in product(cameras, RETENTION.items()):
            if kept:
                limit = {"camera": camera, "seconds": seconds, "hours": kept // HOUR + SPARE_HOURS}
                self._writer.execute(PRUNE, common | limit)
        self._last_pruned = time.monotonic()

    def _read(self, query: str, parameters: dict[str, Any] | tuple[Any, ...]) -> list[Any]:
        """Run a query on a connection of its own, so that any thread may."""
        with closing(sqlite3.connect(self._path)) as database:
            return database.execute(query, parameters).fetchall()

    def stored_series(self, camera: str, slots: range) -> list[tuple[str, str]]:
        """Return the kind and name of each series in some slots, as they first appear."""
        query = f"SELECT DISTINCT kind, name FROM samples WHERE {IN_PERIOD}"
        return self._read(query, _in_period(camera, slots))

    def samples(self, camera: str, slots: range) -> list[Sample]:
        """Return every series in some slots, oldest first. The range's step is the resolution."""
        query = f"SELECT {SAMPLE_COLUMNS} FROM samples WHERE {IN_PERIOD} ORDER BY time"
        return list(map(Sample._make, self._read(query, _in_period(camera, slots))))

    def samples_of(self, camera: str, slots: range, kind: str, name: str) -> list[Sample]:
        """Return one series in some slots."""
        parameters = _in_period(camera, slots) | {"kind": kind, "name": name}
        return list(map(Sample._make, self._read(SAMPLES_OF_SERIES, parameters)))

    def resolution_for(self, camera: str, start: float, end: float, max_rows: int) -> int:
        """Return the shortest slot, in seconds, that has all of a period in few enough rows."""
        if end - start <= max_rows and start >= unix_time() - SECONDS_KEPT:
            return 1
        hours = range(int(start // HOUR) * HOUR, math.ceil(end), HOUR)
        if (end - start) / MINUTE > max_rows or self._read(PRUNED_HOUR, _in_period(camera, hours)):
            return HOUR
        return MINUTE

    def frames_around(self, camera: str, slots: range, margin: int) -> Iterator[tuple[int, int]]:
        """Yield the time and the frames of each of some slots that is stored, oldest first.

        So many stored slots on either side of them come too.
        """
        outside = _in_period(camera, slots) | {"margin": margin}
        yield from reversed(self._read(FRAMES_BEFORE, outside))
        for first in range(0, len(slots), READ_ROWS):
            page = self.samples_of(camera, slots[first : first + READ_ROWS], COUNT.kind, "")
            yield from ((each.time, each.frames) for each in page)
        yield from self._read(FRAMES_AFTER, outside)

    def alert_rows(self, camera: str | None, start: float, end: float) -> Iterator[AlertRow]:
        """Yield the alerts that were on in a period, newest first. None is every camera."""
        parameters = {"camera": camera, "start": start, "now": unix_time(), "rows": READ_ROWS}
        before = {"started": end, "rowid": 0}
        while rows := self._read(ALERTS_BEFORE, parameters | before):
            for rowid, *columns, cut_short in rows:
                row = AlertRow._make([*columns, bool(cut_short)])
                before = {"started": row.started, "rowid": rowid}
                yield row

    def alerts(
        self, camera: str | None, start: float, end: float, limit: int | None = None
    ) -> list[dict[str, Any]]:
        """Return the newest of `alert_rows`, as dicts."""
        return [row._asdict() for row in islice(self.alert_rows(camera, start, end), limit)]

    def close(self) -> None:
        self.flush()
        self._writer.close()
