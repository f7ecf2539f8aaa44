"""Finding the videos under a folder, and telling when one has changed."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from natsort import natsorted, ns

from mopn.errors import MopnError

VIDEO_SUFFIXES = (
    ".264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .h264 .h265 .hevc .m2ts .m2v .m4v "
    ".mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv .y4m"
)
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
        tree = cls()
        top = folder.absolute()
        suffixes = VIDEO_SUFFIXES.split()
        for parent, folders, files in os.walk(top, onerror=tree.unreadable.append):
            folders[:] = _visible(folders)
            tree.skipped += filter(os.path.islink, (Path(parent, each) for each in folders))
            for path in (Path(parent, each) for each in _visible(files)):
                if path.suffix.lower() in suffixes:
                    tree.videos.append(Video.at(path, top))
                elif path.suffix != ".csv":  # results may lie among the videos
                    tree.skipped.append(path)
        if not tree.videos:
            raise MopnError(f"there are no videos under {folder}")
        tree.videos = natsorted(tree.videos, key=lambda video: video.name, alg=ns.IGNORECASE)
        return tree


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))
