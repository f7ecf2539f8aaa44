"""Finding the videos under a folder, and telling a camera's recording from a folder of images."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from natsort import natsorted, ns

from mopn.errors import MopnError, UsageError
from mopn.video.file_names import camera_of

VIDEO_SUFFIXES = (
    ".264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .h264 .h265 .hevc .m2ts .m2v .m4v "
    ".mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv .y4m"
)
LIVE_PHOTOS = (".heic", ".heif")  # photographs, though each has a video of its own name
SNAPSHOTS_PER_VIDEO = 3  # with more images than this, a folder is one of images
THIS_FOLDER = "."


@dataclass
class Listing:
    """What lies under a folder, apart from what is hidden."""

    videos: list[Path] = field(default_factory=list)  # in natural order
    others: list[Path] = field(default_factory=list)  # other files, and links to folders
    unreadable: list[OSError] = field(default_factory=list)  # folders

    @classmethod
    def of(cls, folder: Path) -> Self:
        listing = cls()
        suffixes = VIDEO_SUFFIXES.split()
        for parent, folders, files in os.walk(folder, onerror=listing.unreadable.append):
            folders[:] = _visible(folders)
            listing.others += filter(os.path.islink, (Path(parent, each) for each in folders))
            for path in (Path(parent, each) for each in _visible(files)):
                (listing.videos if path.suffix.lower() in suffixes else listing.others).append(path)
        listing.videos = natsorted(listing.videos, key=Path.as_posix, alg=ns.IGNORECASE)
        return listing


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def by_camera(videos: Iterable[Path], top: Path) -> dict[str, list[Path]]:
    """Groups the videos under a folder by the name of their camera."""
    cameras = defaultdict(list)
    for path in videos:
        cameras[camera_of(path, top)].append(path)
    return dict(cameras)


def recording_in(folder: Path, images: Sequence[Path]) -> list[Path]:
    """The videos of the one camera in a folder. Empty if its `images` are what it is for.

    Recorders put thumbnails and snapshots among videos, and people put a clip among photographs.
    """
    listing = Listing.of(folder)
    cameras = by_camera(listing.videos, folder)
    videos = cameras.get(THIS_FOLDER, [])
    if images:
        names = {video.stem for video in videos}
        snapshots = sum(
            image.suffix.lower() in LIVE_PHOTOS or names.isdisjoint(_possible_videos(image))
            for image in images
        )
        is_live = snapshots and all(image.suffix.lower() in LIVE_PHOTOS for image in images)
        if is_live or snapshots > SNAPSHOTS_PER_VIDEO * (len(videos) - 1):
            return []
    for error in listing.unreadable:  # it may hold a part of the recording
        if camera_of(Path(error.filename, "video"), folder) == THIS_FOLDER:
            raise MopnError(f"cannot read the folder {error.filename}: {error.strerror}")
    if not videos and len(cameras) > 1:
        first, second, *_ = cameras
        raise UsageError(
            f"{folder} holds several cameras, such as {first} and {second}: "
            "name one's folder, or count them all with mopn batch --cameras"
        )
    return videos or listing.videos


def _possible_videos(image: Path) -> list[str]:
    """The names of videos that an image may be the thumbnail of: `a` for `a_thumb` or `a.mp4`."""
    name = image.stem
    return [name, *(name[:place] for place, char in enumerate(name) if char in "._-")]
