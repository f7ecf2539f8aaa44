"""A camera's models: the one it was given, and those adapted to it."""

import json
import logging
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from itertools import count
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
from mopn.model.file import DEFAULT_MODEL
from mopn.server.cameras.labelling import Labelling

ORIGINAL = "original"
NICENESS = 5  # counting comes first

log = logging.getLogger(__name__)


@dataclass
class Adapting:
    state: Literal["idle", "running", "done", "failed"] = "idle"
    progress: float = 0
    message: str = ""
    model: str | None = None
    before: float | None = None
    after: float | None = None


class Models:
    _engines: ClassVar[WeakValueDictionary[EngineOptions, Engine]] = WeakValueDictionary()
    _one_at_a_time = Lock()

    def __init__(self, folder: Path, choices: EngineOptions):
        self._folder, self._choices = folder, choices
        self._original = Path(choices.model or DEFAULT_MODEL)
        self._choice = folder / "in-use.txt"
        self._process: subprocess.Popen[str] | None = None
        self.adapting = Adapting()
        chosen = read_text(self._choice).strip() if self._choice.exists() else ORIGINAL
        try:
            self._load(chosen if chosen in self.files() else ORIGINAL)
        except MopnError as error:
            if chosen == ORIGINAL:
                raise
            log.error("%s; using the original model", error)
            self._load(ORIGINAL)

    def files(self) -> dict[str, Path]:
        adapted = natsorted(self._folder.glob("adapted-*.mopn"))
        return {ORIGINAL: self._original} | {path.stem: path for path in adapted}

    def _load(self, name: str) -> None:
        """Cameras with the same model share its compiled graphs."""
        choices = replace(self._choices, model=self.files()[name])
        engine = self._engines.get(choices) or choices.engine()
        self.in_use, self.engine = name, self._engines.setdefault(choices, engine)

    def use(self, name: str) -> None:
        if name not in self.files():
            raise NotFoundError(f"There is no model {name!r}.")
        self._load(name)
        self._folder.mkdir(parents=True, exist_ok=True)
        write_text(self._choice, name)

    def adapt(self, labelling: Labelling, minutes: float) -> None:
        """In its own process, so that torch's memory is given back and a crash harms nothing."""
        if not labelling.saved():
            raise MopnError("Save at least one labelled frame first.")
        if not self._one_at_a_time.acquire(blocking=False):
            raise ConflictError("A model is already being adapted.")
        self.adapting = Adapting("running")
        Thread(target=self._adapt, args=(labelling, minutes), daemon=True).start()

    def _adapt(self, labelling: Labelling, minutes: float) -> None:
        try:
            self.adapting = self._run(labelling, minutes)
        except Exception as error:  # the page must not wait for ever
            log.exception("adapting failed")
            self.adapting = Adapting("failed", message=str(error))
        finally:
            self._one_at_a_time.release()

    def _run(self, labelling: Labelling, minutes: float) -> Adapting:
        name = next(each for n in count(1) if (each := f"adapted-{n}") not in self.files())
        self._folder.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "mopn", "adapt", "--json", f"--minutes={minutes}"]
        command += [f"--model={self._original}", f"--output={self._folder / name}.mopn"]
        outcome: dict[str, Any] = {}
        with TemporaryDirectory(prefix="mopn-") as scratch, TemporaryFile("w+") as messages:
            # A copy, because labelling may go on.
            frames = shutil.copytree(labelling.folder, Path(scratch, "frames"))
            command += [f"--labels={frames / labelling.file.name}", str(frames)]
            # Spinning threads would wait for cores that counting holds.
            environment = os.environ | {"OMP_WAIT_POLICY": "PASSIVE", "TMPDIR": scratch}
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=messages, text=True, env=environment
            ) as process:
                self._process = process
                if hasattr(os, "setpriority"):
                    os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + NICENESS)
                for line in process.stdout or ():
                    outcome = json.loads(line)
                    self.adapting.progress = outcome.get("progress", 1)
            messages.seek(0)
            said = messages.read().strip().rpartition("\n")[2].removeprefix("mopn: ")
        before, after = outcome.get("before"), outcome.get("after")
        if process.returncode == 0:
            return Adapting("done", 1, "", name, before, after)
        if before is not None and after > before:
            said = "it did worse, so it was not kept. Check the labels, and add more"
        if process.returncode < 0:
            said = f"it was ended by signal {-process.returncode}, perhaps for want of memory"
        log.warning("no new model: %s", said)
        return Adapting("failed", 1, said, None, before, after)

    def close(self) -> None:
        if self._process:
            self._process.kill()
