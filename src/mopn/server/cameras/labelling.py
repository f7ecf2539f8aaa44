"""Frames of a live camera to label. One reaches the disk only when the user saves it."""

import io
import math
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from mopn.annotations.formats.labels_csv import LabelsCsvWriter
from mopn.annotations.reading import read_annotations
from mopn.annotations.suggesting import frame_descriptor, most_varied
from mopn.arrays import Array, Points, Size, as_points, size_of
from mopn.counting.result import Result
from mopn.drawing.overlay import even_size
from mopn.errors import MopnError, NotFoundError
from mopn.files import atomic_write
from mopn.video.frame import Frame
from mopn.video.images import read_image, to_jpeg
from mopn.video.sizing import Sizing

PICTURE_SIZING = Sizing(min_pixels=1, max_pixels=1920 * 1080)
JPEG_QUALITY = 92


@dataclass(frozen=True)
class SamplingSettings:
    """How frames to label are picked from a live camera."""

    suggestions: int = 10
    """Frames that are suggested at once. They are the most varied of the candidates."""
    max_candidates: int = 20
    """Frames in memory, beyond which they are thinned to `suggestions`."""
    max_shown: int = 30
    """Suggested frames that stay in memory, because an open page may still save them."""
    first_interval: float = 1
    """Seconds between candidates at the start. It doubles whenever they are thinned."""
    max_interval: float = 600
    """Seconds between candidates at most. More spreads them over more of the day."""


SAMPLING = SamplingSettings()


@dataclass(frozen=True)
class Candidate:
    """A frame in memory that may be suggested for labelling."""

    jpeg: bytes
    size: Size  # of the JPEG
    result: Result
    traits: list[Array]  # by which it is compared with other frames

    @property
    def heads(self) -> Points:
        """The model's head positions, in the JPEG's pixels."""
        return self.result.heads * self.size / self.result.size


def _most_varied(candidates: dict[str, Candidate]) -> dict[str, Candidate]:
    if not candidates:
        return {}
    names = list(candidates)
    chosen = most_varied([each.traits for each in candidates.values()], SAMPLING.suggestions)
    return {names[index]: candidates[names[index]] for index in chosen}


class Labelling:
    """Samples a camera's frames to suggest, and keeps those that the user has labelled."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.file = folder / "labels.csv"
        # These two are replaced and never changed, so that other threads may read them.
        self._candidates: dict[str, Candidate] = {}
        self._shown: dict[str, Candidate] = {}
        self._interval = SAMPLING.first_interval
        self._last_sampled = -math.inf
        self._write_lock = Lock()

    def offer(self, frame: Frame, result: Result) -> None:
        """Keeps a counted frame as a candidate, if one is due.

        Only key frames are taken: between them, heads lag behind their people.
        """
        if not result.is_key or time.monotonic() - self._last_sampled < self._interval:
            return
        self._last_sampled = time.monotonic()
        size = even_size(frame.size, PICTURE_SIZING)
        jpeg = to_jpeg(frame.picture(size), JPEG_QUALITY)
        candidate = Candidate(jpeg, size, result, frame_descriptor(frame, result))
        candidates = self._candidates | {f"{round(1000 * time.time())}.jpg": candidate}
        if len(candidates) > SAMPLING.max_candidates:
            candidates = _most_varied(candidates)
            self._interval = min(2 * self._interval, SAMPLING.max_interval)
        self._candidates = candidates

    def saved(self) -> dict[str, Points]:
        """Reads the heads of each saved frame, by its file name."""
        if not self.file.exists():
            return {}
        heads: dict[str, list[tuple[float, ...]]] = {}
        for annotation in read_annotations(self.file):
            points = heads.setdefault(annotation.frame, [])
            if annotation.shape:  # without one, it only says that the frame is empty
                points.append(annotation.shape[:2])
        return {name: as_points(points) for name, points in heads.items()}

    def suggestions(self) -> dict[str, Points]:
        """Picks frames that are not yet saved, and gives the model's heads for each by name."""
        saved = self.saved()
        unsaved = {name: each for name, each in self._candidates.items() if name not in saved}
        chosen = _most_varied(unsaved)
        recent = list((self._shown | chosen).items())[-SAMPLING.max_shown :]
        self._shown = dict(recent) | chosen
        return {name: each.heads for name, each in chosen.items()}

    def picture(self, name: str) -> bytes:
        """Returns the JPEG of a suggested or saved frame."""
        if name in self._shown:
            return self._shown[name].jpeg
        if name in self.saved():
            return (self.folder / name).read_bytes()
        raise NotFoundError("That frame is no longer kept: reload the page.")

    def save(self, name: str, heads: Points) -> None:
        """Writes a frame and its heads to the disk, in place of any earlier labels of it."""
        with self._write_lock:
            jpeg = self.picture(name)
            size = size_of(read_image(io.BytesIO(jpeg)))
            if not ((heads >= 0) & (heads <= size)).all():
                raise MopnError(f"A head is outside the {size[0]}x{size[1]} picture.")
            self.folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(self.folder / name) as partial:
                partial.write_bytes(jpeg)
            self._write_labels(self.saved() | {name: heads})

    def delete(self, name: str) -> None:
        with self._write_lock:
            saved = self.saved()
            if name in saved:
                del saved[name]
                self._write_labels(saved)
                (self.folder / name).unlink(missing_ok=True)

    def _write_labels(self, saved: dict[str, Points]) -> None:
        with atomic_write(self.file) as partial, closing(LabelsCsvWriter(partial)) as table:
            for name, heads in sorted(saved.items()):
                table.add(name, heads)
