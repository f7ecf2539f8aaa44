"""Reading text files, checking output paths, and writing files atomically."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mopn.errors import MopnError, UsageError

MAX_TEXT_BYTES = 2**27  # 128 MiB: several million labels


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Write a file atomically: yield a temporary path, which becomes `path` once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(path)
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


def _identity(path: Path) -> object:
    """A value that is equal for any two names of one file, links included."""
    if path.exists():
        status = path.stat()
        return status.st_dev, status.st_ino
    return path.resolve()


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
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise MopnError(f"cannot write {path}: permission denied")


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
