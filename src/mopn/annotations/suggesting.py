"""Choosing the frames that are most worth labelling."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from mopn.annotations.frame_names import video_frame_name
from mopn.arrays import Array, Points, Size
from mopn.counting.pipeline import count_frames
from mopn.counting.result import Result
from mopn.engines.base import Engine
from mopn.errors import IncompleteError
from mopn.video.frame import Frame
from mopn.video.images import to_jpeg
from mopn.video.source import Source, frames_at

JPEG_QUALITY = 95
THUMBNAIL_SIZE = (64, 48)  # pixels, from which a frame's colours are averaged


@dataclass(frozen=True)
class Trait:
    """One respect in which frames differ."""

    weight: float  # how much it matters in telling frames apart
    noise: float  # a spread over the frames, in its own unit, that is too small to matter


@dataclass(frozen=True)
class SuggestionSettings:
    """How frames are sampled, and how their differences are weighed."""

    candidates_each: int = 12
    """Frames that are counted for each one that is asked for. More is slower, and more varied."""
    grid: Size = (4, 3)
    """Columns and rows of the cells in which colour and density are compared."""
    count: Trait = Trait(weight=1.0, noise=1.0)
    """In people."""
    colour: Trait = Trait(weight=0.8, noise=6.0)
    """In values from 0 to 255."""
    layout: Trait = Trait(weight=0.8, noise=0.3)
    """Where the people are, in square roots of people."""
    time: Trait = Trait(weight=0.6, noise=1.0)
    """In frames."""


SETTINGS = SuggestionSettings()


@dataclass(frozen=True)
class Suggestion:
    """A frame to label, with the model's prediction for it."""

    result: Result
    picture: Path  # labels find their way back to the frame by this file's name

    @property
    def size(self) -> Size:
        return self.result.size

    @property
    def heads(self) -> Points:
        return self.result.heads


def _candidates(source: Source, wanted: int) -> Iterator[Frame]:
    """Sample frames evenly. Damage is ignored: what can be read is enough to choose from."""
    step = max(1, (source.length or 0) // (wanted * SETTINGS.candidates_each))
    frames: Iterable[Frame] = source
    if source.named_frames:  # the images between need not be read
        frames = frames_at(tuple(source.files), range(0, len(source.files), step))
    next_index = 0
    with suppress(IncompleteError):
        for frame in frames:
            if frame.index >= next_index:
                if not source.length:  # with no end in sight, ever fewer are taken
                    step = 1 + frame.index // (3 * wanted)
                next_index = frame.index + step
                yield frame


def frame_descriptor(frame: Frame, result: Result) -> list[Array]:
    """Describe a frame by four vectors: its count, colour, layout and time."""
    grid, density = SETTINGS.grid, result.density
    colours = cv2.resize(frame.picture(THUMBNAIL_SIZE), grid, interpolation=cv2.INTER_AREA)
    people = cv2.resize(density, grid, interpolation=cv2.INTER_AREA) * density.size
    traits = (result.count, colours / np.sqrt(colours.size), np.sqrt(people) / 6, frame.index)
    return [np.ravel(each).astype(float) for each in traits]


def _weighted(traits: list[list[Array]]) -> Array:
    """A row for each frame, in which each trait is scaled by its weight over its spread."""
    kinds = (SETTINGS.count, SETTINGS.colour, SETTINGS.layout, SETTINGS.time)
    columns = []
    for kind, values in zip(kinds, zip(*traits, strict=True), strict=True):
        table = np.array(values)
        spread = np.sqrt(table.var(axis=0).sum())
        columns.append(kind.weight * table / max(spread, kind.noise))
    return np.hstack(columns)


def most_varied(traits: list[list[Array]], wanted: int) -> list[int]:
    """Pick `wanted` frames by farthest point sampling, starting from the fullest.

    `traits` has the result of `frame_descriptor` for each frame. Returns positions in it, in order.
    """
    points = _weighted(traits)
    taken = [int(points[:, 0].argmax())]
    distances = np.full(len(points), np.inf)  # to the nearest frame that is taken
    while len(taken) < min(wanted, len(points)):
        distances = np.minimum(distances, np.linalg.norm(points - points[taken[-1]], axis=1))
        taken.append(int(distances.argmax()))
    return sorted(taken)


def suggest(source: Source, engine: Engine, wanted: int, spool: Path) -> list[Suggestion]:
    """Count a sample of the source's frames, and choose the `wanted` most varied.

    A video is read only once, so its candidates are saved as images in the folder `spool`.
    """
    candidates, traits = [], []
    for frame, result in count_frames(_candidates(source, wanted), engine):
        if source.named_frames:
            picture = source.files[frame.index]
        else:
            picture = spool / video_frame_name(frame.index)
            picture.write_bytes(to_jpeg(frame.picture(frame.size), JPEG_QUALITY))
        candidates.append(Suggestion(replace(result, flow=None), picture))
        traits.append(frame_descriptor(frame, result))
    return [candidates[number] for number in most_varied(traits, wanted)]
