"""Opening the source that a user names, and taking some of its frames."""

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import Protocol

from mopn.errors import MopnError, UsageError
from mopn.tls import parse_fingerprint
from mopn.video.addresses import VARIABLE, Address, from_environment, looks_like_address, scheme_of
from mopn.video.feeds import Stream, device_number, linked_webcam, webcam
from mopn.video.folders import recording_in
from mopn.video.frame import Frame
from mopn.video.images import IMAGE_SUFFIXES, ImageFiles, list_images
from mopn.video.live import LiveSource
from mopn.video.recording import Recording
from mopn.video.video_file import VideoFile, check_is_file

WEBCAM = re.compile(r"(webcam:)?([0-9]{1,2})")
WEBCAM_LINKS = "/dev/v4l/"  # which exist only while the webcam is plugged in
RATES = (1e-9, 1e9)  # frames a second; far enough beyond these, times overflow
TIMESTAMP_ROUNDING = 1e-3  # seconds; Matroska keeps time in whole milliseconds
SAME_TIME_SECONDS = 1e-4  # by which a frame's time may differ after a seek


class Source(Protocol):
    """Anything that yields frames: a video, images, a stream or a webcam."""

    named_frames: bool  # each frame is one of `files`
    live: bool  # its frames do not wait, so none may be read ahead
    length: int | None  # frames, as the source states them
    rate: float | None  # frames a second; None where frames have no times

    @property
    def files(self) -> Sequence[Path]: ...

    def __iter__(self) -> Iterator[Frame]: ...


def check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < math.inf:
        raise UsageError(f"a frame rate must be a number above 0, not {rate:g}")


def open_source(
    name: str | os.PathLike[str], folder_fps: float | None = None, zone: tzinfo | None = None
) -> Source:
    """Open a video, an image, or a folder of either.

    `folder_fps` times frames that have none. `zone` is that of the times in videos' names.
    """
    check_rate(folder_fps)
    if folder_fps and not RATES[0] <= folder_fps <= RATES[1]:
        raise UsageError(
            f"a folder's frame rate must be from {RATES[0]:g} to {RATES[1]:g}, not {folder_fps:g}"
        )
    if scheme_of(os.fspath(name)):
        raise MopnError("this takes a video, an image or a folder, not a stream")
    if not os.fspath(name):
        raise MopnError("cannot read a source with an empty name")
    if looks_like_address(os.fspath(name)):
        raise MopnError(
            "cannot read the source: there is no such file. If it is a stream's address, begin it "
            "with rtsp, rtsps, http or https, then a colon and two slashes"
        )
    path = Path(name)
    try:
        if path.is_dir():
            return _open_folder(path, folder_fps, zone)
    except OSError as error:
        raise MopnError(f"cannot read {path}: {error.strerror}") from error
    check_is_file(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageFiles([path], folder_fps)
    return VideoFile(path, folder_fps)


def open_images(names: Sequence[str], folder_fps: float | None = None) -> Source:
    """Open several images as one source, in the order given."""
    for name in names:
        source = open_source(name, folder_fps)
        if not source.named_frames or Path(name).is_dir():
            raise UsageError(f"{name} is not an image: count a video or a folder by itself")
    files = [Path(name) for name in names]
    names_repeat = len({file.name for file in files}) < len(set(files))
    return ImageFiles(files, folder_fps, with_folders=names_repeat)


def _open_folder(folder: Path, rate: float | None, zone: tzinfo | None) -> Source:
    images = list_images(folder)
    if videos := recording_in(folder, images):
        return Recording.open(videos, rate, zone)
    if not images:
        raise MopnError(f"cannot read {folder}: the folder holds no images or videos")
    return ImageFiles(images, rate)


def open_live(name: str, fingerprint: str | None = None) -> LiveSource | None:
    """Open a stream's URL or a webcam, without connecting yet. None for any other name.

    `fingerprint` is that of the one certificate with which the stream is trusted.
    """
    if scheme_of(name) or (VARIABLE.match(name) and not Path(name).exists()):
        name = from_environment(name)
    if fingerprint is not None:
        if scheme_of(name) not in ("https", "rtsps"):
            raise UsageError("a fingerprint is for an https or rtsps address")
        fingerprint = parse_fingerprint(fingerprint)
    if scheme_of(name):
        return LiveSource(partial(Stream, Address.parse(name, fingerprint)))
    if name.startswith(WEBCAM_LINKS) or device_number(name) is not None:
        return LiveSource(partial(linked_webcam, name))
    device = WEBCAM.fullmatch(name)
    if device and (device[1] or not Path(name).exists()):
        return LiveSource(partial(webcam, int(device[2])))
    return None


def open_any(
    name: str | os.PathLike[str],
    folder_fps: float | None = None,
    fingerprint: str | None = None,
    zone: tzinfo | None = None,
) -> Source:
    """Open a file, a folder, a stream or a webcam."""
    live = open_live(os.fspath(name), fingerprint)
    if live is None:
        return open_source(name, folder_fps, zone)
    if folder_fps is not None:
        raise UsageError("a camera has its own times: a folder rate does not apply")
    return live


def limit_fps(source: Source, fps: float | None) -> Iterable[Frame]:
    """The first frame of each 1/`fps` seconds of the source; every frame if `fps` is None."""
    check_rate(fps)
    if fps is None or source.length == 1:
        return source
    if source.rate is None and source.named_frames:
        raise UsageError("images have no times to thin out by: give the folder's frame rate too")
    return _first_of_each_slot(source, min(fps, RATES[1]))


def limited_fps(source: Source, fps: float | None) -> float | None:
    """The rate of the frames that `limit_fps` gives."""
    return source.rate and min(source.rate, max(fps or source.rate, RATES[0]))


def _first_of_each_slot(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    last_slot = -math.inf
    for frame in frames:
        slot = math.floor(((frame.time or 0) + TIMESTAMP_ROUNDING) * fps)
        if slot > last_slot:
            last_slot = slot
            yield frame


def read_again(source: Source, index: int, time: float | None) -> Frame:
    """The frame of a source of files that had this index and time."""
    since = (time or 0) - SAME_TIME_SECONDS
    frames: Iterable[Frame]
    if isinstance(source, VideoFile):
        frames = source.frames(since)
    elif isinstance(source, Recording):  # a file's last frame may lie after its stated end
        frames = (each for each in source.between(since - 1, since + 1) if (each.time or 0) > since)
    else:
        frames = ImageFiles([source.files[index]])
    for frame in frames:
        return frame
    raise MopnError(f"cannot read frame {index} again: the footage has changed")


def frames_at(footage: Path | tuple[Path, ...], wanted: Collection[int]) -> Iterator[Frame]:
    """The frames of a video, or of images, whose indices are `wanted`, in order."""
    if not isinstance(footage, Path):
        indices = sorted(index for index in wanted if index >= 0)
        for frame in ImageFiles([footage[index] for index in indices]):
            yield replace(frame, index=indices[frame.index])
        return
    last = max(wanted)
    for frame in open_source(footage) if footage.is_dir() else VideoFile(footage):
        if frame.index in wanted:
            yield frame
        if frame.index == last:
            return
