"""A camera's models: the one it was given, and those adapted to it."""

import itertools
import json
import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Lock, Thread
from typing import Any, ClassVar, Literal
from weakref import WeakValueDictionary

from natsort import natsorted

from mopn.engines.base import Engine
from mopn.engines.options import EngineOptions
from mopn.errors import ConflictError, MopnError, NotFoundError
from mopn.files import read_text, write_text
from mopn.server.cameras.labelling import Labelling

ORIGINAL = "original"  # the name of the model that the camera was given
NICENESS = 5  # added to the adapting process's, so that counting comes first

log = logging.getLogger(__name__)


@dataclass
class Adapting:
    """The progress or outcome of the last adaptation. `before` and `after` are count errors."""

    state: Literal["idle", "running", "done", "failed"] = "idle"
    progress: float = 0
    message: str = ""
    model: str | None = None
    before: float | None = None
    after: float | None = None


class Models:
    """Keeps a camera's model files, the engine of the one in use, and its adaptation."""

    # Cameras with the same options share an engine, and so its compiled graphs.
    _engines: ClassVar[WeakValueDictionary[EngineOptions, Engine]] = WeakValueDictionary()
    _adapting_lock = Lock()  # one adaptation at a time, for all cameras

    def __init__(self, folder: Path, options: EngineOptions):
        self._folder = folder
        self._options = options
        self._in_use_file = folder / "in-use.txt"
        self._process: subprocess.Popen[str] | None = None
        self.adapting = Adapting()
        chosen = read_text(self._in_use_file).strip() if self._in_use_file.exists() else ORIGINAL
        try:
            self._load(chosen if chosen in self.files() else ORIGINAL)
        except MopnError as error:
            if chosen == ORIGINAL:
                raise
            log.error("%s; using the original model", error)
            self._load(ORIGINAL)

    def files(self) -> dict[str, Path]:
        """Lists the models by name: the original, then the adapted ones from the oldest."""
        adapted = natsorted(self._folder.glob("adapted-*.mopn"))
        return {ORIGINAL: self._options.model_path()} | {path.stem: path for path in adapted}

    def use(self, name: str) -> None:
        """Switches to a model, and remembers the choice for the next start."""
        if name not in self.files():
            raise NotFoundError(f"There is no model {name!r}.")
        self._load(name)
        self._folder.mkdir(parents=True, exist_ok=True)
        write_text(self._in_use_file, name)

    def adapt(self, labelling: Labelling, minutes: float) -> None:
        """Starts adapting the original model to the saved frames. `adapting` follows it."""
        if not labelling.saved():
            raise MopnError("Save at least one labelled frame first.")
        if not self._adapting_lock.acquire(blocking=False):
            raise ConflictError("A model is already being adapted.")
        self.adapting = Adapting("running")
        Thread(target=self._adapt_in_background, args=(labelling, minutes), daemon=True).start()

    def close(self) -> None:
        if self._process:
            self._process.kill()

    def _load(self, name: str) -> None:
        options = replace(self._options, model=self.files()[name])
        engine = self._engines.get(options) or options.engine()
        self.engine = self._engines.setdefault(options, engine)
        self.in_use = name

    def _adapt_in_background(self, labelling: Labelling, minutes: float) -> None:
        try:
            self.adapting = self._adapt(labelling, minutes)
        except Exception as error:  # the page must not wait for ever
            log.exception("adapting failed")
            self.adapting = Adapting("failed", message=str(error))
        finally:
            self._adapting_lock.release()

    def _adapt(self, labelling: Labelling, minutes: float) -> Adapting:
        """Makes the next adapted model, and returns how that went."""
        names = (f"adapted-{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in self.files())
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="mopn-") as scratch:
            # A copy, because labelling may go on.
            frames = shutil.copytree(labelling.folder, Path(scratch, "frames"))
            arguments = [
                f"--minutes={minutes}",
                f"--model={self._options.model_path()}",
                f"--output={self._folder / name}.mopn",
                f"--labels={frames / labelling.file.name}",
                str(frames),
            ]
            if self._options.megapixels:
                arguments.insert(0, f"--megapixels={self._options.megapixels}")
            status, report, message = self._run_adapt_command(arguments, scratch)
        before = report.get("before")
        after = report.get("after")
        if status == 0:
            return Adapting("done", progress=1, model=name, before=before, after=after)
        if status < 0:
            message = f"it was ended by signal {-status}, perhaps for want of memory"
        elif before is not None and after > before:
            message = "it did worse, so it was not kept. Check the labels, and add more"
        log.warning("no new model: %s", message)
        return Adapting("failed", progress=1, message=message, before=before, after=after)

    def _run_adapt_command(
        self, arguments: list[str], scratch: str
    ) -> tuple[int, dict[str, Any], str]:
        """Runs `mopn adapt`, and returns its exit status, its last report and its last message.

        It has its own process, so that torch's memory is given back and a crash harms nothing.
        """
        command = [sys.executable, "-m", "mopn", "adapt", "--json", *arguments]
        # Spinning threads would wait for cores that counting holds.
        environment = os.environ | {"OMP_WAIT_POLICY": "PASSIVE", "TMPDIR": scratch}
        report: dict[str, Any] = {}
        with TemporaryFile("w+") as messages:
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=messages, text=True, env=environment
            ) as process:
                self._process = process
                if hasattr(os, "setpriority"):
                    os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + NICENESS)
                for line in process.stdout or ():
                    report = json.loads(line)
                    self.adapting.progress = report.get("progress", 1)
            messages.seek(0)
            last_line = messages.read().strip().rpartition("\n")[2]
        return process.returncode, report, last_line.removeprefix("mopn: ")
