"""Finding the videos under a folder, and telling when one has changed."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from mopn.errors import MopnError
from mopn.video.folders import Listing

OWN_SUFFIXES = (".csv", ".html", ".jsonl", ".mopn", ".toml")  # results, scenes and models
SAMPLE_BYTES = 2**16  # read from each end of a video, to tell when it has changed


@dataclass(frozen=True)
class Video:
    """One video file of a batch."""

    name: str  # its path from the top of the tree
    path: Path  # absolute, because workers start in other folders
    size: int = 0
    stamp: str | None = None  # changes when the file does; None if it cannot be read

    @classmethod
    def at(cls, path: Path, top: Path) -> "Video":
        name = path.relative_to(top).as_posix()
        try:
            status = path.stat()
            ends = _digest_of_ends(path, status.st_size) if path.is_file() else ""
        except OSError:  # counting it will name the cause
            return cls(name, path)
        return cls(name, path, status.st_size, f"{status.st_size} {status.st_mtime_ns} {ends}")


def _digest_of_ends(path: Path, size: int) -> str:
    """Hashes the start and the end of a file.

    Recorders write files of one size, and copying can keep times. Reading all is too slow.
    """
    with path.open("rb") as file:
        digest = hashlib.sha256(file.read(SAMPLE_BYTES))
        file.seek(max(0, size - SAMPLE_BYTES))
        digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()


@dataclass
class Tree:
    """What was found under a folder."""

    videos: list[Video] = field(default_factory=list)  # in natural order
    skipped: list[Path] = field(default_factory=list)  # other files, and links to folders
    unreadable: list[OSError] = field(default_factory=list)  # folders

    @classmethod
    def under(cls, folder: Path) -> "Tree":
        """Searches a folder and its subfolders, apart from hidden ones."""
        try:
            os.scandir(folder).close()
        except OSError as error:
            raise MopnError(f"cannot read the folder {folder}: {error.strerror}") from error
        top = folder.absolute()
        listing = Listing.of(top)
        if not listing.videos:
            raise MopnError(f"there are no videos under {folder}")
        skipped = [path for path in listing.others if path.suffix not in OWN_SUFFIXES]
        return cls([Video.at(path, top) for path in listing.videos], skipped, listing.unreadable)
