"""What the careful model teaches a half-trained fast one: labels, and its own false positives."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mopn.arrays import DensityMap, Picture, Size, size_of
from mopn.counting.heads import find_heads
from mopn.counting.tiles import TILES_AHEAD, Progress, cut_square, predict_tiles
from mopn.counting.zoom import appearance_of
from mopn.datasets.photographs import Person, Photograph
from mopn.engines.base import Engine
from mopn.model.prediction import DENSITY, LOG_HEIGHT, USUAL_HEIGHT_PX
from mopn.training.data.geometric import Spot
from mopn.training.data.pools import Pool
from mopn.training.data.shots import log_uniform
from mopn.training.data.training_data import Syllabus
from mopn.training.trainer import Report
from mopn.video.frame import resize
from mopn.video.images import read_image
from mopn.video.prefetch import prefetch
from mopn.video.sizing import Sizing


@dataclass(frozen=True)
class LessonSettings:
    """Which of the careful model's labels are trusted, and which false positives are kept."""

    max_fraction_people: float = 0.3
    """A count that is further than this from a whole number holds a doubt, and is not used."""
    min_uprightness: float = 0.6
    """From 0 to 1. A picture whose people look less upright lies on its side, and is not used."""
    mining_pixels: tuple[float, float] = (80_000, 600_000)
    """The range of the areas at which pictures of nobody are counted."""
    spot_cells: int = 9
    """The side of the square whose density is one false positive."""
    min_spot_people: float = 0.2
    """Fainter false positives are left alone."""
    checked_people: float = 0.65
    """A stronger one may be somebody whom the labels overlook, so the careful model looks too."""
    checked_radius_px: int = 14
    """How near to it the careful model's density counts."""
    real_people: float = 0.3
    """If that density is more than this, it is somebody."""


SETTINGS = LessonSettings()


def _one_tile(picture: Picture, careful: Engine) -> Picture:
    architecture = careful.spec.architecture
    assert architecture.tiling is not None
    scale = architecture.tiling.side_px / max(size_of(picture))
    width, height = (architecture.nearest_side(side * scale) for side in size_of(picture))
    return resize(picture, (width, height))


def model_label(picture: Picture, careful: Engine) -> list[Person]:
    """Marks the near people in a picture. Marks nobody if the careful model is in doubt."""
    tile = _one_tile(picture, careful)
    outputs, _ = predict_tiles(tile, careful)
    density = outputs[DENSITY]
    seen = appearance_of(outputs)
    is_whole = abs(seen.people - round(seen.people)) <= SETTINGS.max_fraction_people
    if not is_whole or seen.uprightness < SETTINGS.min_uprightness:
        return []
    heads = find_heads(density, size_of(picture), is_zoomed=True)
    x, y = (heads * size_of(density) / size_of(picture)).astype(int).T
    heights_px = USUAL_HEIGHT_PX * np.exp(outputs[LOG_HEIGHT][y, x]) * len(picture) / len(tile)
    return list(map(Person._make, np.column_stack([heads, heights_px]).tolist()))


def _strongest(density: DensityMap, size: Size) -> tuple[float, float, float]:
    """Finds the square with the most density: its people, and its middle in pixels of `size`."""
    window = (SETTINGS.spot_cells, SETTINGS.spot_cells)
    _, people, _, cell = cv2.minMaxLoc(cv2.boxFilter(density, -1, window, normalize=False))
    x, y = np.add(cell, 0.5) * size / size_of(density)
    return people, float(x), float(y)


def _shows_somebody(picture: Picture, x: float, y: float, careful: Engine) -> bool:
    architecture = careful.spec.architecture
    assert architecture.tiling is not None
    side = architecture.tiling.side_px
    tile = cut_square(picture, round(y - side / 2), round(x - side / 2), side)
    density = careful.decode(careful.extract(tile)()).density
    middle = len(density) // 2
    reach = math.ceil(SETTINGS.checked_radius_px / architecture.density_stride)
    near = slice(middle - reach, middle + reach)
    return bool(density[near, near].sum() > SETTINGS.real_people)


def mine(
    empty: Sequence[Path], fast: Engine, careful: Engine, seed: int, on_progress: Progress
) -> Iterator[Spot]:
    """Finds the strongest false positive in each picture of nobody, at a random size."""
    rng = np.random.default_rng(seed)

    def start(file: Path) -> tuple[Path, Size, Picture, Callable[[], Any]]:
        original = read_image(file)
        sizing = Sizing.of(log_uniform(rng, *SETTINGS.mining_pixels))
        picture = resize(original, fast.spec.working_size(size_of(original), sizing))
        return file, size_of(original), picture, fast.extract(picture)

    started = prefetch(map(start, empty), lambda _: TILES_AHEAD)
    for number, (file, size, picture, wait_for_features) in enumerate(started):
        people, x, y = _strongest(fast.decode(wait_for_features()).density, size_of(picture))
        is_real = people > SETTINGS.checked_people and _shows_somebody(picture, x, y, careful)
        if people > SETTINGS.min_spot_people and not is_real:
            across, down = np.divide(size_of(picture), size).tolist()
            yield Spot(file, x / across, y / down, scale=math.sqrt(across * down))
        on_progress(number / len(empty))


@dataclass(frozen=True)
class Lessons:
    """Plain values, so that a checkpoint can hold them. Pictures go by their place in a list."""

    labels: list[list[list[float]]]  # each `Person` in each of the unlabelled pictures
    spots: dict[int, list[float]]  # the false positive in some of the pictures of nobody

    @classmethod
    def prepare(
        cls, syllabus: Syllabus, fast: Engine, careful: Engine, seed: int, report: Report
    ) -> "Lessons":
        labels = []
        for number, file in enumerate(syllabus.unlabelled):
            labels.append(list(map(list, model_label(read_image(file), careful))))
            report("labelling", number / len(syllabus.unlabelled), None)
        numbers = {file: number for number, file in enumerate(syllabus.empty)}
        found = mine(syllabus.empty, fast, careful, seed, lambda done: report("mining", done, None))
        return cls(labels, {numbers[file]: place for file, *place in found})

    def pools(self, syllabus: Syllabus) -> list[tuple[float, Pool]]:
        """Gives the pools to add to the mix, each with its share."""
        labelled = [
            Photograph.of(file, map(Person._make, people))
            for file, people in zip(syllabus.unlabelled, self.labels, strict=True)
            if people
        ]
        spots = [Spot(syllabus.empty[number], *place) for number, place in self.spots.items()]
        return [
            *(syllabus.labelled_pools(labelled) if labelled else []),
            *(syllabus.mined_pools(spots) if spots else []),
        ]
