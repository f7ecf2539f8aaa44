"""Handing out the unfinished videos, and keeping what comes back. Only this writes results."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event

from mopn.batch.job import Job, Outcome
from mopn.batch.ledger import LEDGER, Ledger, open_ledger
from mopn.batch.names import csv_names
from mopn.batch.summary import Row, figures_of, write_summary
from mopn.batch.tree import Video
from mopn.batch.workers import Submit
from mopn.errors import MopnError
from mopn.files import check_outputs, remove_partials, replacing

SUMMARY = "summary.csv"
POLL_SECONDS = 0.2


def _outcome_of(task: Future[Outcome]) -> Outcome:
    if error := task.exception():  # whatever one video provokes, the others go on
        lines = f"{type(error).__name__}: {error}".strip().splitlines()
        return Outcome("failed", lines[-1])  # Ray puts a traceback first
    return task.result()


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise MopnError(f"cannot write to {folder}: it is not a folder") from error


class Batch:
    def __init__(self, videos: Sequence[Video], folder: Path, recipe: Job, ledger: Ledger):
        self._folder, self._ledger = folder, ledger
        self._names = csv_names([video.name for video in videos], ledger.earlier_names)
        lines = recipe.geometry.file.line if recipe.geometry else ()
        self._totals = [f"{line.name}_{way}" for line in lines for way in ("in", "out")]
        self.rows = {
            video.name: ledger.finished(video) or Row(video.name, "pending", "", "", {})
            for video in videos
        }
        pending = (video for video in videos if self.rows[video.name].status == "pending")
        # Largest first, so that no long video starts while the other workers run dry.
        self.pending = sorted(pending, key=lambda video: -video.size)

    def prepare(self, inputs: Sequence[Path]) -> None:
        outputs = [self._folder / self._names[video.name] for video in self.pending]
        for folder in {self._folder, *(path.parent for path in outputs)}:
            _make_folder(folder)
            remove_partials(folder, "*.csv")
        check_outputs([self._folder / SUMMARY, *outputs], inputs)

    def write_summary(self) -> None:
        write_summary(self._folder / SUMMARY, self.rows.values(), self._totals)

    def count(self, submit: Submit, stop: Event) -> Iterator[tuple[Video, Outcome]]:
        """Each pending video's outcome, once it is safely written. It ends early at `stop`."""
        arrivals: SimpleQueue[tuple[Video, Future[Outcome]]] = SimpleQueue()

        def arrive(video: Video, task: Future[Outcome]) -> None:
            arrivals.put((video, task))

        for video in self.pending:
            submit(video.path).add_done_callback(partial(arrive, video))
        left = len(self.pending)
        while left and not (stop.is_set() and arrivals.empty()):
            try:
                video, task = arrivals.get(timeout=POLL_SECONDS)
            except Empty:
                continue
            self._keep(video, outcome := _outcome_of(task))
            left -= 1
            yield video, outcome

    def _keep(self, video: Video, outcome: Outcome) -> None:
        row = Row(video.name, outcome.status, "", outcome.problem, {})
        if outcome.csv:
            figures = figures_of(outcome.csv, self._totals)
            row = row._replace(csv=self._names[video.name], figures=figures)
            with replacing(self._folder / row.csv) as unfinished:
                unfinished.write_bytes(outcome.csv)
            self._ledger.record(video, row)
        self.rows[video.name] = row


@contextmanager
def open_batch(
    videos: Sequence[Video], folder: Path, recipe: Job, other_inputs: Sequence[Path]
) -> Iterator[Batch]:
    inputs = [*other_inputs, *(video.path for video in videos if video.stamp)]
    _make_folder(folder)
    check_outputs([folder / LEDGER], inputs)
    with open_ledger(folder, recipe.fingerprint) as ledger:
        batch = Batch(videos, folder, recipe, ledger)
        batch.prepare(inputs)
        batch.write_summary()  # so that a killed run leaves none that is out of date
        try:
            yield batch
        finally:
            batch.write_summary()
