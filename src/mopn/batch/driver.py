"""Handing out the unfinished videos, and keeping what comes back. Only this writes results."""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from queue import Empty, SimpleQueue
from threading import Event
from typing import Protocol

from mopn.batch.job import Job, Outcome
from mopn.batch.ledger import LEDGER_NAME, Ledger, open_ledger
from mopn.batch.summary import (
    STATISTICS,
    SUMMARY_NAME,
    SummaryRow,
    summarise_counts,
    total_columns,
    write_summary,
)
from mopn.batch.tree import Video
from mopn.batch.workers import Submit
from mopn.csv_text import distinct, escape_cell
from mopn.errors import MopnError
from mopn.files import EarlierOutputs, atomic_write, check_outputs, remove_partials

POLL_SECONDS = 0.2  # between two checks for a request to stop
MAX_NAME_BYTES = 220  # of the usual 255, with room for the name a file has while being written
MAX_TAGGED_CHARACTERS = 48  # kept of a name that gets a tag; each may take four bytes


def _case_folded(name: object) -> str:
    """Returns a key that is equal for names that are one file on macOS or Windows."""
    return unicodedata.normalize("NFD", str(name)).casefold()


def csv_names(videos: Sequence[str], earlier: Mapping[str, str]) -> dict[str, str]:
    """Gives each video a CSV of its own: `a/x.mp4` gets `a/x.mp4.csv`.

    A name that is taken or too long gets a tag. One given out `earlier` stays with its video.
    """
    folders = {folder for video in videos for folder in PurePosixPath(video).parents}
    taken = set(map(_case_folded, [*folders, *earlier.values()]))
    names = {}
    for video in videos:
        plain = PurePosixPath(f"{video}.csv")
        if video in earlier:
            names[video] = earlier[video]
        elif _case_folded(plain) in taken or len(os.fsencode(plain.name)) > MAX_NAME_BYTES:
            tag = hashlib.sha256(os.fsencode(video)).hexdigest()[:12]
            names[video] = str(plain.with_name(f"{plain.stem[:MAX_TAGGED_CHARACTERS]}~{tag}.csv"))
        else:
            names[video] = str(plain)
        taken.add(_case_folded(names[video]))
    return names


def outcome_of(task: Future[Outcome]) -> Outcome:
    """Turns any exception into a failed video, so that the others go on."""
    if error := task.exception():
        lines = f"{type(error).__name__}: {error}".strip().splitlines()
        return Outcome("failed", lines[-1])  # Ray puts a traceback first
    return task.result()


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise MopnError(f"cannot write to {folder}: it is not a folder") from error


class Work(Protocol):
    """One run, over videos or over cameras."""

    rows: dict[str, SummaryRow]
    pending: list[Video]

    @property
    def tasks(self) -> int:
        """How many things workers will be given."""

    def prepare(self, inputs: Sequence[Path]) -> None: ...

    def write_summary(self) -> None: ...

    def count(self, submit: Submit, stop: Event) -> Iterator[float]: ...


class Batch:
    """One run over some videos: those still to count, and the summary row of each."""

    def __init__(
        self,
        videos: Sequence[Video],
        job: Job,
        say: Callable[[str], None],
        folder: Path,
        ledger: Ledger,
    ):
        self._job = job
        self._say = say
        self._folder = folder
        self._ledger = ledger
        self._csv_names = csv_names([video.name for video in videos], ledger.earlier_names)
        zones = list(job.geometry.zones) if job.geometry else []
        self._total_columns = total_columns(job.geometry)
        self._problem_column = distinct([*zones, "problem"])[-1]
        self.rows = {
            video.name: ledger.finished(video)
            or SummaryRow(video.name, "pending", csv="", problem="", statistics={})
            for video in videos
        }
        pending = (video for video in videos if self.rows[video.name].status == "pending")
        # Largest first, so that no long video starts while the other workers run dry.
        self.pending = sorted(pending, key=lambda video: -video.size)

    @property
    def tasks(self) -> int:
        return len(self.pending)

    def prepare(self, inputs: Sequence[Path]) -> None:
        """Makes the folders, clears what a killed run left, and refuses to overwrite an input."""
        outputs = [self._folder / self._csv_names[video.name] for video in self.pending]
        for folder in {self._folder, *(path.parent for path in outputs)}:
            make_folder(folder)
            remove_partials(folder, "*.csv")
        check_outputs([self._folder / SUMMARY_NAME, *outputs], inputs)

    def write_summary(self) -> None:
        columns = [*STATISTICS, *map(escape_cell, self._total_columns)]
        write_summary(self._folder / SUMMARY_NAME, self.rows.values(), "video", columns)

    def count(self, submit: Submit, stop: Event) -> Iterator[float]:
        """Counts the pending videos until `stop`. Yields the bytes of each, once it is saved."""
        finished: SimpleQueue[tuple[Video, Future[Outcome]]] = SimpleQueue()

        def on_done(video: Video, task: Future[Outcome]) -> None:
            finished.put((video, task))

        for video in self.pending:
            submit(video.path, self._job).add_done_callback(partial(on_done, video))
        remaining = len(self.pending)
        while remaining and not (stop.is_set() and finished.empty()):
            try:
                video, task = finished.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            outcome = outcome_of(task)
            self._save(video, outcome)
            remaining -= 1
            for message in filter(None, [*outcome.messages, outcome.problem]):
                self._say(f"{video.name}: {message}")
            yield video.size

    def _save(self, video: Video, outcome: Outcome) -> None:
        """Updates the video's row. If it has a CSV, writes that and records it in the ledger."""
        row = SummaryRow(video.name, outcome.status, csv="", problem=outcome.problem, statistics={})
        if outcome.csv:
            statistics, blind = summarise_counts(
                outcome.csv, self._total_columns, self._problem_column
            )
            problem = ". ".join(filter(None, [outcome.problem, blind]))
            row = SummaryRow(
                video.name, row.status, self._csv_names[video.name], problem, statistics
            )
            with atomic_write(self._folder / row.csv) as unfinished:
                unfinished.write_bytes(outcome.csv)
            self._ledger.record(video, row)
        self.rows[video.name] = row


@contextmanager
def open_batch(
    make_batch: Callable[[Path, Ledger], Work],
    folder: Path,
    fingerprint: str,
    inputs: Sequence[Path],
    say: Callable[[str], None],
) -> Iterator[Work]:
    """Locks and prepares the output folder, and writes the summary at the start and the end.

    A summary of other options is kept under another name, unless the run gets to its end.
    """
    make_folder(folder)
    check_outputs([folder / LEDGER_NAME], inputs)
    with open_ledger(folder, fingerprint) as ledger:
        batch = make_batch(folder, ledger)
        batch.prepare(inputs)
        earlier = EarlierOutputs()
        if ledger.has_other_options:
            earlier.set_aside(folder / SUMMARY_NAME)
        batch.write_summary()  # so that a killed run leaves none that is out of date
        try:
            yield batch
        finally:
            batch.write_summary()
            earlier.settle(say, keep=any(row.status == "pending" for row in batch.rows.values()))
