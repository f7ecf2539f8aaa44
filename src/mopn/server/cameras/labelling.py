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
from mopn.annotations.suggesting import most_varied, traits_of
from mopn.arrays import Map, Points, Size, as_points, size_of
from mopn.counting.result import Result
from mopn.drawing.overlay import even_size
from mopn.errors import MopnError, NotFoundError
from mopn.files import replacing
from mopn.video.frame import Frame
from mopn.video.images import read_image, to_jpeg
from mopn.video.sizing import Sizing

SUGGESTED, MOST_CANDIDATES = 10, 20
FIRST_PAUSE, LAST_PAUSE = 1, 600  # seconds between candidates; it doubles whenever they are thinned
PICTURES = Sizing(min_pixels=1, max_pixels=1920 * 1080)


@dataclass(frozen=True)
class Candidate:
    jpeg: bytes
    size: Size
    result: Result
    traits: list[Map]

    @property
    def heads(self) -> Points:
        return self.result.heads * self.size / self.result.size


class Labelling:
    def __init__(self, folder: Path):
        self.folder, self.file = folder, folder / "labels.csv"
        self._candidates: dict[str, Candidate] = {}
        self._shown: dict[str, Candidate] = {}  # kept for as long as a page may be working on them
        self._pause, self._last = FIRST_PAUSE, -math.inf
        self._lock = Lock()

    def offer(self, frame: Frame, result: Result) -> None:
        """Only key frames are taken: between them, heads lag behind their people."""
        if not result.is_key or time.monotonic() - self._last < self._pause:
            return
        self._last, size = time.monotonic(), even_size(frame.size, PICTURES)
        candidate = Candidate(
            to_jpeg(frame.picture(size), 92), size, result, traits_of(frame, result)
        )
        candidates = self._candidates | {f"{round(1000 * time.time())}.jpg": candidate}
        if len(candidates) > MOST_CANDIDATES:
            candidates, self._pause = (
                self._most_varied(candidates),
                min(2 * self._pause, LAST_PAUSE),
            )
        self._candidates = candidates

    @staticmethod
    def _most_varied(candidates: dict[str, Candidate]) -> dict[str, Candidate]:
        names, traits = list(candidates), [each.traits for each in candidates.values()]
        chosen = most_varied(traits, SUGGESTED) if traits else []
        return {names[number]: candidates[names[number]] for number in chosen}

    def saved(self) -> dict[str, Points]:
        heads: dict[str, list[tuple[float, ...]]] = {}
        for mark in read_annotations(self.file) if self.file.exists() else ():
            heads.setdefault(mark.frame, []).extend([mark.shape[:2]] if mark.shape else [])
        return {name: as_points(points) for name, points in heads.items()}

    def suggestions(self) -> dict[str, Points]:
        saved = self.saved()
        chosen = self._most_varied(
            {name: each for name, each in self._candidates.items() if name not in saved}
        )
        self._shown = dict(list((self._shown | chosen).items())[-3 * SUGGESTED :]) | chosen
        return {name: each.heads for name, each in chosen.items()}

    def picture(self, name: str) -> bytes:
        if name in self._shown:
            return self._shown[name].jpeg
        if name in self.saved():
            return (self.folder / name).read_bytes()
        raise NotFoundError("That frame is no longer kept: reload the page.")

    def save(self, name: str, heads: Points) -> None:
        with self._lock:
            jpeg = self.picture(name)
            size = size_of(read_image(io.BytesIO(jpeg)))
            if not ((heads >= 0) & (heads <= size)).all():
                raise MopnError(f"A head is outside the {size[0]}x{size[1]} picture.")
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self.folder / name) as partial:
                partial.write_bytes(jpeg)
            self._write(self.saved() | {name: heads})

    def delete(self, name: str) -> None:
        with self._lock:
            if (saved := self.saved()).pop(name, None) is not None:
                self._write(saved)
                (self.folder / name).unlink(missing_ok=True)

    def _write(self, saved: dict[str, Points]) -> None:
        with replacing(self.file) as partial, closing(LabelsCsvWriter(partial)) as table:
            for name, heads in sorted(saved.items()):
                table.add(name, heads)
