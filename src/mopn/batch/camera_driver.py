"""Handing out the parts of each camera's recording, and joining what comes back."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from threading import Event
from typing import TYPE_CHECKING

from mopn.batch.cameras import SCENE_NAME, Camera, CameraOptions
from mopn.batch.driver import POLL_SECONDS, make_folder, outcome_of
from mopn.batch.job import Outcome, Status
from mopn.batch.ledger import Ledger
from mopn.batch.parts import Part, PartReader, divide
from mopn.batch.summary import (
    CAMERA_STATISTICS,
    SUMMARY_NAME,
    SummaryRow,
    camera_statistics,
    total_columns,
    write_summary,
)
from mopn.batch.workers import Submit
from mopn.csv_text import escape_cell
from mopn.errors import IncompleteError, MopnError
from mopn.files import atomic_write, check_outputs
from mopn.sinks.run import OutputFiles, Run
from mopn.sinks.summary import blind_frames_in_words
from mopn.video.recording import Recording, faults_in_words
from mopn.video.start import Start, find_start

if TYPE_CHECKING:
    from mopn.drawing.shapes import SceneDrawing
    from mopn.scene.geometry import SceneGeometry

PARTS_FOLDER = ".mopn-parts"  # counted parts wait here until their camera is finished
INTERVALS_NAME = "intervals.csv"


@dataclass(frozen=True)
class _Plan:
    """How one camera is counted."""

    camera: Camera
    start: Start
    parts: dict[Path, Part]  # by the file that each is saved in, in order
    faults: Sequence[str]  # of the videos that are in no part


def _saved(task: Future[Outcome], path: Path) -> Future[str]:
    """Saves a part as soon as it is counted, so that none waits in memory. Gives why it failed."""
    saved: Future[str] = Future()

    def save(task: Future[Outcome]) -> None:
        if task.cancelled():
            return
        outcome = outcome_of(task)
        try:
            if outcome.part:
                with atomic_write(path) as unfinished:
                    unfinished.write_bytes(outcome.part)
            saved.set_result(outcome.problem)
        except OSError as error:
            saved.set_exception(error)

    task.add_done_callback(save)
    return saved


class CameraBatch:
    """One run over some cameras: those still to count, and the summary row of each."""

    def __init__(
        self,
        cameras: Sequence[Camera],
        options: CameraOptions,
        draw: Callable[["SceneGeometry"], "SceneDrawing"],
        say: Callable[[str], None],
        folder: Path,
        ledger: Ledger,
    ):
        self._cameras = cameras
        self._options = options
        self._draw = draw
        self._say = say
        self._folder = folder
        self._ledger = ledger
        self._plans: list[_Plan] = []
        self.rows = {camera.name: self._earlier_row(camera) for camera in cameras}
        self.pending = [each.footage for each in cameras if self._is_pending(each)]

    @property
    def tasks(self) -> int:
        return sum(not path.exists() for plan in self._plans for path in plan.parts)

    def _is_pending(self, camera: Camera) -> bool:
        return self.rows[camera.name].status == "pending"

    def _files_of(self, camera: Camera) -> OutputFiles:
        folder = self._folder / camera.name
        return OutputFiles(
            folder / INTERVALS_NAME, report=folder / "report.html", events=folder / "events.jsonl"
        )

    def _earlier_row(self, camera: Camera) -> SummaryRow:
        row = self._ledger.finished(camera.footage)
        if row and all(path.is_file() for path in self._files_of(camera) if path):
            return row
        return SummaryRow(camera.name, "pending", csv="", problem="", statistics={})

    def prepare(self, inputs: Sequence[Path]) -> None:
        """Makes the folders, refuses to overwrite an input, and divides the recordings."""
        pending = list(filter(self._is_pending, self._cameras))
        for camera in pending:
            make_folder(self._folder / camera.name)
        outputs = [path for camera in pending for path in self._files_of(camera) if path]
        check_outputs([self._folder / SUMMARY_NAME, *outputs], inputs)
        for camera in pending:
            try:
                self._plans.append(self._plan(camera))
            except MopnError as error:
                self.rows[camera.name] = SummaryRow(camera.name, "failed", "", str(error), {})
        make_folder(self._folder / PARTS_FOLDER)
        wanted = {path for plan in self._plans for path in plan.parts}
        for path in set((self._folder / PARTS_FOLDER).iterdir()) - wanted:
            path.unlink()

    def _plan(self, camera: Camera) -> _Plan:
        options, geometry = self._options, camera.job.geometry
        recording = Recording.open([video.path for video in camera.videos], None, options.zone)
        recording.shape = geometry.size if geometry else None
        parts = {
            self._folder / PARTS_FOLDER / f"{camera.footage.stamp}-{number}.npz": part
            for number, part in enumerate(divide(recording, hides_people=options.privacy != "off"))
        }
        start = find_start(recording, options.start, options.zone)
        return _Plan(camera, start, parts, recording.faults)

    def write_summary(self) -> None:
        totals = [column for each in self._cameras for column in total_columns(each.job.geometry)]
        columns = [*CAMERA_STATISTICS, *map(escape_cell, dict.fromkeys(totals))]
        write_summary(self._folder / SUMMARY_NAME, self.rows.values(), "camera", columns)

    def count(self, submit: Submit, stop: Event) -> Iterator[float]:
        """Counts the pending cameras until `stop`. Yields the bytes of video that each step did."""
        saving = {
            path: _saved(submit(part, plan.camera.job), path)
            for plan in self._plans
            for path, part in plan.parts.items()
            if not path.exists()
        }
        with suppress(KeyboardInterrupt):
            for plan in self._plans:
                yield from self._join(plan, saving, stop)
        with suppress(OSError):  # it stays while it holds parts for the next run
            (self._folder / PARTS_FOLDER).rmdir()

    def _join(self, plan: _Plan, saving: dict[Path, Future[str]], stop: Event) -> Iterator[float]:
        """Reads a camera's parts in order, each as soon as it is there, into its output files."""
        camera, geometry = plan.camera, plan.camera.job.geometry
        run = Run(
            self._files_of(camera),
            camera.footage.path.resolve().name,
            geometry,
            self._draw(geometry) if geometry else None,
            partial(self._say_of, camera),
            privacy=self._options.privacy,
            interval=self._options.interval,
            start=plan.start,
        )
        faults, last_frame = list(plan.faults), -1
        seconds = sum(part.seconds for part in plan.parts.values())
        if camera.own_files:
            self._say_of(camera, f"Using {' and '.join(map(str, camera.own_files))}.")
        if geometry is None:
            self._say_of(camera, f"It has no {SCENE_NAME}, and so no zones, lines or alerts.")
        with suppress(IncompleteError), run:
            for path, part in plan.parts.items():
                while path in saving and not wait([saving[path]], POLL_SECONDS).done:
                    _check(stop)
                if path in saving and (failure := saving[path].result()):
                    faults.append(f"the part from {max(0, part.start):,.0f} s failed: {failure}")
                    continue
                reader = PartReader(path)
                faults += filter(None, [reader.faults])
                for frame, reading in reader.readings(last_frame):
                    _check(stop)
                    result = replace(reading.result, recording_clock=plan.start.clock)
                    run.add_from_part(frame, replace(reading, result=result))
                    last_frame = frame.index
                yield camera.footage.size * part.seconds / seconds
            if faults:  # so that the report says so
                raise IncompleteError(faults_in_words(faults))
        self._finish(plan, run, faults_in_words(faults))

    def _finish(self, plan: _Plan, run: Run, problem: str) -> None:
        """Fills in the camera's row. If no part is left to try again, records it in the ledger."""
        camera, summary = plan.camera, run.summary
        if problem:
            self._say_of(camera, problem)
        if not summary.frames:
            self.rows[camera.name] = SummaryRow(camera.name, "failed", "", problem, {})
            is_final = True
        else:
            status: Status = "incomplete" if problem else "done"
            problem = ". ".join(filter(None, [problem, blind_frames_in_words(summary.problems)]))
            table = str(PurePosixPath(camera.name, INTERVALS_NAME))
            row = SummaryRow(camera.name, status, table, problem, camera_statistics(summary))
            self.rows[camera.name] = row
            if is_final := all(map(Path.exists, plan.parts)):
                self._ledger.record(camera.footage, row)
        for path in plan.parts if is_final else ():
            path.unlink(missing_ok=True)

    def _say_of(self, camera: Camera, message: str) -> None:
        self._say(f"{camera.name}: {message}")


def _check(stop: Event) -> None:
    if stop.is_set():
        raise KeyboardInterrupt
