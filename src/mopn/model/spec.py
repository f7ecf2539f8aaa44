"""`ModelSpec`: everything that a model file states about its network and how to run it."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from mopn.arrays import Array, DensityMap, FeatureMap, Size
from mopn.model.architecture import Architecture, Stride
from mopn.model.prediction import ZOOM_OUTPUTS
from mopn.model.strict import StrictModel
from mopn.video.sizing import Sizing

LONGEST_SIDE = 4096  # pixels of the working size, so that a thin strip is not enlarged without end
# For training on footage of any origin. The upper limit keeps two cores at video rate.
REAL_TIME = Sizing(min_pixels=640 * 480, max_pixels=832 * 480)


def pool_over_people(features: Sequence[FeatureMap], density: DensityMap) -> Array:
    """Averages each channel of the feature maps, weighted by the density, into one vector."""
    means = []
    for feature_map in features:
        rows, columns = feature_map.shape[2:]
        people = cv2.resize(density, (columns, rows), interpolation=cv2.INTER_AREA)
        means.append(np.einsum("chw,hw->c", feature_map[0], people / people.sum()))
    return np.concatenate(means)


class Regressor(StrictModel, frozen=True):
    """A linear regression on the extractor's features, as `pool_over_people` gives them."""

    slopes: tuple[float, ...]  # one for each channel of the feature maps
    offset: float

    def __call__(self, pooled: Array) -> float:
        return float(pooled @ self.slopes + self.offset)


class Suppression(StrictModel, frozen=True):
    """Fades density that is faint and stands alone, which is nearly always a false positive."""

    window_cells: Annotated[int, Field(ge=1, le=255)] = 15
    """The side of the square in which the people around a cell are counted."""
    half_people: PositiveFloat = 0.2
    """With this many in it, half of the cell's density is kept. With twice as many, 8 in 9."""

    def __call__(self, density: DensityMap) -> DensityMap:
        window = (self.window_cells, self.window_cells)
        nearby = cv2.boxFilter(density, -1, window, normalize=False).clip(min=0)
        odds = nearby * nearby * nearby / self.half_people**3
        return density * odds / (1 + odds)


class PoseRegressors(StrictModel, frozen=True):
    """Say how people look, for a network that has no output for that."""

    up_y: Regressor
    """Stands in for the output of that name."""
    log_aspect: Regressor
    """To the logarithm of how much wider than true they look."""


class PoseSearch(StrictModel, frozen=True):
    """When a picture is turned or stretched, by how its people look."""

    regressors: PoseRegressors | None = None
    min_uprightness: PositiveFloat = 0.7
    """From 0 to 1. People who look less upright than this cause a trial of the other turns."""
    min_gain: PositiveFloat = 1.15
    """A pose other than the source's own must find this many times more upright people."""
    min_extra_people: PositiveFloat = 0.7
    """And this many on top, so that a faint phantom turns no picture."""
    min_squeeze: Annotated[float, Field(gt=1)] = 1.3
    """People who look this many times too narrow or too wide cause a trial of a stretch."""
    max_squeeze: Annotated[float, Field(gt=1, le=4)] = 2
    """The most by which a picture is stretched."""


class ScaleSearch(StrictModel, frozen=True):
    """The sizes at which a network counts well, by which each scene finds its working size."""

    height_regressor: Regressor
    """To the logarithm of people's height, in pixels of the working size."""
    usual_pixels: PositiveInt = 640 * 480
    """The area at which the search starts."""
    smallest_pixels: PositiveInt = 360 * 270
    """The least area that it may choose."""
    largest_pixels: PositiveInt = 1280 * 960
    """The greatest area that it may choose. More finds smaller people, and is slower."""
    min_person_height_px: PositiveFloat = 46
    """A scene whose people are shorter than this, on average, is enlarged."""
    max_person_height_px: PositiveFloat = 100
    """A scene whose people are taller than this is reduced, as far as their spacing allows."""
    min_spacing_px: PositiveFloat = 28
    """A scene whose heads are closer together than this, on average, is enlarged."""
    spacing_window_px: PositiveFloat = 48
    """The side of the square over which that spacing is measured."""
    clear_peak_people: PositiveFloat = 0.05
    """People in one cell. A peak of the density above this is a clear head, and not texture."""
    peak_window_cells: PositiveInt = 3
    """The side of the square in which a peak must be the highest cell."""


class Zoom(StrictModel, frozen=True):
    """How a network that runs on tiles chooses a size for each part of a picture."""

    min_height_px: PositiveFloat = 75
    """Shorter people are counted again at twice the size. More is slower."""
    max_height_px: PositiveFloat = 800
    """Taller people are counted again at half the size."""
    blend_ratio: Annotated[float, Field(gt=1)] = 1.6
    """The range of heights, around each of those limits, over which two sizes are blended."""
    neighbourhood_cells: Annotated[float, Field(gt=0, le=100)] = 5
    """The standard deviation of the window whose people decide a cell's size."""
    faint_people: PositiveFloat = 0.1
    """People in that window. Around this number, it turns from empty to occupied."""
    crowding_exponent: Annotated[float, Field(ge=0, le=1)] = 0
    """Density is multiplied by this power of the people in that window, where they are over one."""
    max_crowding_people: Annotated[float, Field(ge=1)] = 5
    """More people in that window count as this many, which bounds what is added."""
    min_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    """A tile is run if some cell would take this share of its density from it."""
    searched_share: PositiveFloat = 0.5
    """Sizes up to this share of the picture's own width are counted even where nobody shows."""
    max_enlargement: PositiveFloat = 3
    """Times the picture's own width: the largest size that is worth counting."""
    max_pixels: Annotated[int, Field(gt=0, le=10**8)] = 40_000_000
    """The largest area that is counted, which bounds memory and time."""


class ScaleSpec(StrictModel, frozen=True):
    """How a frame's working size is chosen."""

    min_pixels: PositiveInt
    """Without a search, a smaller frame is enlarged to this area."""
    max_pixels: PositiveInt
    """Without a search, a larger frame is reduced to this area."""
    search: ScaleSearch | None = None
    """With one, each scene finds the area that suits its people."""
    zoom: Zoom | None = None
    """With one, that area is only the first, and each part of a frame gets the size it needs."""
    pose: PoseSearch | None = None
    """With one, a turned or squeezed picture is set right first."""
    crops_letterbox: bool = False
    """Whether black bars are cut off first. Not for a size that was learned with them on."""

    @classmethod
    def fixed(cls, sizing: Sizing) -> "ScaleSpec":
        return cls(min_pixels=sizing.min_pixels, max_pixels=sizing.max_pixels)

    @property
    def sizing(self) -> Sizing:
        return Sizing(min_pixels=self.min_pixels, max_pixels=self.max_pixels)


class ModelSpec(StrictModel, frozen=True):
    """A network's architecture, and the settings for counting that belong to that network."""

    architecture: Architecture
    scale: ScaleSpec
    flow_strides: tuple[Stride, Stride, Stride] = (16, 8, 4)
    """Working pixels to a pixel of each level of the flow pyramid, coarsest first. Key frames, cuts
    and lines need the pyramid even where the network has no warp level."""
    chest_offset_cells: NonNegativeInt = 3
    """Between key frames, a head's density moves with the flow this far below it. Flow is truer on
    the chest than on the head, around which is background."""
    max_unexplained_share: PositiveFloat | None = None
    """Of the pixels that changed since the last frame. If the flow fails to explain more, a frame
    is decoded alone. None suits a network that has learned how far apart its frames are."""
    suppression: Suppression | None = None
    """For unknown cameras, on which many faint false positives would add up."""
    every_frame: bool = False
    """Whether the network runs on every frame, and not only on key frames."""
    masks_roi: bool = False
    """Whether it was trained on frames blacked out beyond a data set's region of interest."""
    precision: Literal["f32", "bf16", "fastest"] = "f32"
    """The CPU's arithmetic. bf16 is faster, but its eight bits cannot place a sub-cell warp.
    `fastest` takes 16 bits where the CPU has them, and f32 elsewhere."""
    int8_weights: bool = False
    """Whether the file stores large matrices in eight bits. The arithmetic is not affected."""

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        architecture = self.architecture
        if self.scale.search and architecture.tiling:
            raise ValueError("a network that runs on tiles cannot have a scale search")
        can_zoom = (
            architecture.tiling
            and set(ZOOM_OUTPUTS) <= set(architecture.outputs)
            and architecture.size_multiple % (2 * architecture.density_stride) == 0
        )
        if self.scale.zoom and not can_zoom:
            raise ValueError(
                f"zoom needs tiles, an even number of cells, and {', '.join(ZOOM_OUTPUTS)}"
            )
        pose = self.scale.pose
        if pose and not (self.scale.zoom if architecture.tiling else pose.regressors):
            raise ValueError("a pose search needs zoom on tiles, and otherwise regressors")
        return self

    def on_every_frame(self) -> "ModelSpec":
        return self.model_copy(update={"every_frame": True})

    def with_scale(self, **changes: object) -> "ModelSpec":
        """The same, with these fields of its `scale` changed."""
        return self.model_copy(update={"scale": self.scale.model_copy(update=changes)})

    def with_sizing(self, sizing: Sizing) -> "ModelSpec":
        """The same, with a fixed working size in place of any search or zoom."""
        pose = None if self.scale.zoom else self.scale.pose
        return self.with_scale(**sizing.model_dump(), search=None, zoom=None, pose=pose)

    def working_size(self, size: Size, sizing: Sizing | None = None) -> Size:
        """Scales a frame's size to whole cells, so that the density map covers it exactly."""
        scale = min((sizing or self.scale.sizing).scale(size), LONGEST_SIDE / max(size))
        width, height = (self.architecture.nearest_side(side * scale) for side in size)
        return width, height
