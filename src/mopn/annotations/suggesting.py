"""Choosing the frames that are most worth labelling."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from mopn.annotations.frame_names import video_frame_name
from mopn.arrays import Map, Points, Size
from mopn.counting.heads import find_heads
from mopn.counting.pipeline import count_frames
from mopn.counting.result import Result
from mopn.engines.base import Engine
from mopn.errors import IncompleteError
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.source import Source, frames_at

CANDIDATES_EACH = 12  # frames that are counted for each one that is asked for
LAYOUT = (4, 3)
# Count, light, where the people are, and time: how much each matters in telling frames apart.
WEIGHTS = (1.0, 0.8, 0.8, 0.6)
NOTICEABLE = (1.0, 6.0, 0.3, 1.0)  # less spread than this, in each one's own unit, is noise


@dataclass(frozen=True)
class Suggestion:
    size: Size
    density: Map
    picture: Path  # labels find their way back to the frame by this file's name

    @cached_property
    def heads(self) -> Points:
        """The model's guesses. Most candidates are passed over, and never need them."""
        return find_heads(self.density, self.size)


def _candidates(source: Source, wanted: int) -> Iterator[Frame]:
    """Damage does not matter here: what can be read is enough to choose from."""
    step, due = max(1, (source.length or 0) // (wanted * CANDIDATES_EACH)), 0
    files = tuple(source.files)
    with suppress(IncompleteError):
        for frame in (
            frames_at(files, range(0, len(files), step)) if source.named_frames else source
        ):
            if frame.index >= due:
                # Of a video that does not state its length, ever fewer are taken.
                due = frame.index + (step if source.length else 1 + frame.index // (3 * wanted))
                yield frame


def traits_of(frame: Frame, result: Result) -> list[Map]:
    light = cv2.resize(frame.picture((64, 48)), LAYOUT, interpolation=cv2.INTER_AREA)
    places = cv2.resize(result.density, LAYOUT, interpolation=cv2.INTER_AREA) * result.density.size
    traits = (result.count, light / np.sqrt(light.size), np.sqrt(places) / 6, frame.index)
    return [np.ravel(each).astype(float) for each in traits]


def most_varied(traits: list[list[Map]], wanted: int) -> list[int]:
    """From the fullest frame on, always the one that is least like those already taken."""
    columns = []
    for values, weight, noticeable in zip(
        zip(*traits, strict=True), WEIGHTS, NOTICEABLE, strict=True
    ):
        table = np.array(values)
        columns.append(weight * table / max(np.sqrt(table.var(axis=0).sum()), noticeable))
    points = np.hstack(columns)
    taken, distances = [int(points[:, 0].argmax())], np.full(len(points), np.inf)
    while len(taken) < min(wanted, len(points)):
        distances = np.minimum(distances, np.linalg.norm(points - points[taken[-1]], axis=1))
        taken.append(int(distances.argmax()))
    return sorted(taken)


def suggest(source: Source, engine: Engine, wanted: int, spool: Path) -> list[Suggestion]:
    """A video is read once, so its candidates wait as files in `spool`."""
    candidates, traits = [], []
    for frame, result in count_frames(_candidates(source, wanted), engine):
        if source.named_frames:
            picture = source.files[frame.index]
        else:
            picture = spool / video_frame_name(frame.index)
            picture.write_bytes(to_jpeg(frame.picture(frame.size), 95))
        candidates.append(Suggestion(frame.size, result.density, picture))
        traits.append(traits_of(frame, result))
    return [candidates[number] for number in most_varied(traits, wanted)]
