"""Reading text files, checking and locking output paths, and writing files without loss."""

import filecmp
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from mopn.errors import MopnError, UsageError

MAX_TEXT_BYTES = 2**27  # 128 MiB: several million labels


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Write a file atomically: yield a temporary path, which becomes `path` once it is whole."""
    if _is_device(path):  # renaming would put a file in its place
        yield path
        return
    target = _target(path)  # a link to a file stays a link
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or partial) == str(partial):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path, pattern: str) -> None:
    """Delete what killed processes left of `atomic_write` the files that match `pattern`."""
    for partial in folder.glob(f".{pattern}.*.partial"):
        partial.unlink()


class GrowingFile:
    """A text file that is appended to without a buffer, each piece whole or not at all."""

    def __init__(self, path: Path | None):
        """Create or empty the file. Without a path, write to standard output."""
        self._path = path
        if path:
            self._file: BinaryIO = path.open("wb", buffering=0)
        else:  # past Python's buffer, which would try a failed write again at exit
            sys.stdout.flush()
            self._file = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)

    def add(self, text: str) -> None:
        """Append `text`. If that fails midway, take back the part that was written."""
        piece = text.encode()
        written = 0
        try:
            while written < len(piece):
                written += self._file.write(piece[written:]) or 0
        except OSError as error:
            if written:  # half a row would read as a wrong number
                with suppress(OSError):  # a pipe cannot take it back
                    self._file.truncate(self._file.seek(-written, os.SEEK_CUR))
            error.filename = str(self._path or "standard output")
            raise

    def close(self) -> None:
        if self._path:
            self._file.close()


def _target(path: Path) -> Path:
    """The file that a path leads to. Unlike `Path.resolve`, it takes a loop of links."""
    return Path(os.path.realpath(path))


def _is_device(path: Path) -> bool:
    """Whether it is something like /dev/null or a pipe, which keeps nothing and may be shared."""
    return path.exists() and not (path.is_file() or path.is_dir())


def _identity(path: Path) -> object:
    """A value that is equal for any two names of one file, links included."""
    if path.exists():
        status = path.stat()
        return status.st_dev, status.st_ino
    return _target(path)


def check_suffix(path: Path, what: str, *suffixes: str) -> None:
    """Refuse an output whose name has none of `suffixes`. `what` is its kind, for the message."""
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {path}: {what}'s name must end in {' or '.join(suffixes)}")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, an output that cannot be made or would destroy a file in use."""
    roles = {_identity(path): "an input" for path in inputs}
    for path in outputs:
        if role := roles.get(_identity(path)):
            raise UsageError(f"cannot write {path}: it is also {role}")
        roles[_identity(path)] = "another output"
        if path.is_dir():
            raise MopnError(f"cannot write {path}: it is a folder")
        if not path.parent.is_dir():
            raise MopnError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not os.access(path, os.W_OK):
            raise MopnError(f"cannot write {path}: permission denied")
        if not _is_device(path) and not os.access(folder := _target(path).parent, os.W_OK):
            raise MopnError(f"cannot write {path}: permission denied in {folder}, or it is missing")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # it would slow `mopn --help`

    target = _target(path)
    lock_file = target / ".lock" if target.is_dir() else target.with_name(f".{target.name}.lock")
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise MopnError(f"cannot write {path}: another run is writing it") from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows it is open, and goes when it is released
            lock_file.unlink()  # while it is held, so that nobody else holds what is deleted
        lock.release()


@contextmanager
def lock_outputs(outputs: Iterable[Path]) -> Iterator[None]:
    """Keep other runs from these files or folders, and refuse any that another run has locked."""
    with ExitStack() as locks:
        for path in outputs:
            if not _is_device(path):
                locks.enter_context(_locked(path))
        yield


class EarlierOutputs:
    """The files that a run replaces, which are kept under other names until it has succeeded."""

    def __init__(self) -> None:
        self.kept: dict[Path, Path] = {}  # by output

    def set_aside(self, path: Path) -> None:
        """Rename `a.csv`, unless it is empty, to the first free of `a.earlier-1.csv` and so on."""
        if not (path.is_file() and path.stat().st_size):
            return
        target = _target(path)
        names = (target.with_stem(f"{target.stem}.earlier-{number}") for number in count(1))
        earlier = next(name for name in names if not os.path.lexists(name))
        try:
            target.rename(earlier)
        except OSError as error:
            raise MopnError(f"cannot set the earlier {path} aside: {error.strerror}") from error
        self.kept[path] = earlier
        if path.exists():  # it names an open file, as /dev/stdout does, and so has moved along
            self.kept.pop(path).rename(target)
        else:
            target.touch()
            shutil.copymode(earlier, target)  # a private file stays private

    def put_back(self, path: Path) -> None:
        if earlier := self.kept.pop(path, None):
            earlier.replace(_target(path))

    def settle(self, say: Callable[[str], None], *, keep: bool) -> None:
        """Delete the earlier files, or `keep` and name those that differ from the new ones."""
        for path, earlier in self.kept.items():
            with suppress(FileNotFoundError):  # the user may have moved either
                if keep and not filecmp.cmp(earlier, path, shallow=False):
                    say(f"The earlier {path} is kept as {earlier}.")
                else:
                    earlier.unlink()


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Read UTF-8 of at most `limit` bytes, with or without a byte order mark."""
    try:
        if path.stat().st_size > limit:
            raise MopnError(f"cannot read {path}: it is over the limit of {limit >> 20} MiB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise MopnError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise MopnError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from error


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically, with line ends as they are given."""
    with atomic_write(path) as partial:
        partial.write_text(text, "utf-8", newline="")
