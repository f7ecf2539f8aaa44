"""Remembering what an output folder holds, and what each CSV was made from."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from mopn.batch.summary import SummaryRow
from mopn.batch.tree import Video
from mopn.errors import MopnError

LEDGER_NAME = ".mopn-batch.sqlite"


class _Entry(NamedTuple):
    """One counted video, stored as a JSON list."""

    stamp: str | None  # of the video
    fingerprint: str  # of the job
    digest: str | None  # of the CSV, which a killed run may have replaced after this was written
    row: SummaryRow


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Ledger:
    """The videos that this run and earlier ones have counted, so that a run can resume."""

    def __init__(self, database: sqlite3.Connection, folder: Path, fingerprint: str):
        self._database = database
        self._folder = folder
        self._fingerprint = fingerprint
        self._earlier: dict[str, _Entry] = {}
        for (text,) in database.execute("SELECT entry FROM finished"):
            stamp, earlier_fingerprint, digest, row = json.loads(text)
            entry = _Entry(stamp, earlier_fingerprint, digest, SummaryRow(*row))
            self._earlier[entry.row.video] = entry

    @property
    def earlier_names(self) -> dict[str, str]:
        """The name of the CSV that an earlier run gave each video."""
        return {video: entry.row.csv for video, entry in self._earlier.items()}

    @property
    def has_other_options(self) -> bool:
        """Whether videos were counted earlier, and none of them as this job counts."""
        fingerprints = {entry.fingerprint for entry in self._earlier.values()}
        return bool(fingerprints) and self._fingerprint not in fingerprints

    def finished(self, video: Video) -> SummaryRow | None:
        """Returns the row from an earlier run, if counting again would give the same CSV."""
        entry = self._earlier.get(video.name)
        if not (entry and video.stamp):
            return None
        same_inputs = (entry.stamp, entry.fingerprint) == (video.stamp, self._fingerprint)
        intact = same_inputs and entry.digest == _digest(self._folder / entry.row.csv)
        return entry.row if intact else None

    def record(self, video: Video, row: SummaryRow) -> None:
        entry = _Entry(video.stamp, self._fingerprint, _digest(self._folder / row.csv), row)
        self._database.execute(
            "REPLACE INTO finished VALUES (?, ?)", (os.fsencode(video.name), json.dumps(entry))
        )


@contextmanager
def open_ledger(folder: Path, fingerprint: str) -> Iterator[Ledger]:
    """Opens a folder's ledger and keeps it locked, so that two runs cannot write there."""
    path = folder / LEDGER_NAME
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS finished (video BLOB PRIMARY KEY, entry TEXT); COMMIT"
            )
            yield Ledger(database, folder, fingerprint)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise MopnError(f"cannot write to {folder}: another run is using it") from error
        raise MopnError(f"cannot write {path}: {error}") from error
    except sqlite3.DatabaseError as error:
        raise MopnError(f"{path} is damaged: delete it, to count everything afresh") from error
