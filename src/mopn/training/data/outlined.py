"""Cut-outs from data sets that label people's outlines. They are cleaner than GrabCut's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mopn.arrays import Mask, Points, as_points, size_of
from mopn.datasets.clips import Clip
from mopn.datasets.folders import find, read_matlab
from mopn.model.card import Credit
from mopn.training.data.cutouts import Cutout, trimmed
from mopn.video.frame import resize
from mopn.video.images import read_image

PENN_FUDAN = Credit(
    name="Penn-Fudan", makers="Wang, Shi, Song and Shen, ACCV 2007", terms="No licence stated"
)
CLOTHING = Credit(
    name="Clothing Co-Parsing", makers="Yang, Luo and Lin, CVPR 2014", terms="Apache-2.0"
)


@dataclass(frozen=True)
class OutlineSettings:
    """How an outline becomes a cut-out."""

    head_share: float = 0.13
    """The top of an outline that is taken for the head, as a share of its height."""
    aspect_range: tuple[float, float] = (1.8, 5)
    """Height over width. An outline outside this is not a whole, standing person's."""
    max_touched_share: float = 0.05
    """Someone is overlapped, and left out, if others lie along this share of the outline."""
    feather_px: float = 0.9
    """The blur of the edge."""
    inset: float = 0.3
    """Blurred opacity below this becomes transparent. More draws the edge further in."""
    clothing_scale: float = 0.45
    """The factor on Clothing Co-Parsing's pictures, whose people are about 750 pixels tall."""
    garment_gap_px: int = 5
    """Gaps narrower than this, between that set's separately outlined garments, are closed."""


SETTINGS = OutlineSettings()


def _head(outline: Mask) -> Points:
    """Finds the centre of the top of an outline."""
    y, x = np.nonzero(outline)
    in_head = y < y.min() + 1 + SETTINGS.head_share * np.ptp(y)
    return as_points([x[in_head].mean() + 0.5, y[in_head].mean() + 0.5])


def _is_whole(outline: Mask) -> bool:
    """Whether an outline touches no edge of its picture, and has a standing person's shape."""
    left, top, width, height = cv2.boundingRect(outline)
    right, bottom = size_of(outline)
    is_inside = min(left, top, right - left - width, bottom - top - height) > 0
    min_aspect, max_aspect = SETTINGS.aspect_range
    return is_inside and min_aspect < height / width < max_aspect


def opacity(outline: Mask) -> Mask:
    """Feathers a mask of 0 and 1 inwards, so that no rim of the old background comes along."""
    blurred = cv2.GaussianBlur(outline.astype(np.float32), (0, 0), SETTINGS.feather_px)
    inset = SETTINGS.inset
    return cv2.convertScaleAbs(blurred.clip(inset) - inset, alpha=255 / (1 - inset))


def penn_fudan(root: Path) -> tuple[list[Clip], list[Cutout]]:
    """Loads the street photographs with their heads, and the people whom nobody overlaps."""
    stills = []
    people = []
    for image in find(root, "PNGImages/*.png", PENN_FUDAN.name):
        with Image.open(root / "PedMasks" / f"{image.stem}_mask.png") as file:
            ids = np.asarray(file)  # of the person at each pixel, or 0
        outlines = [(ids == each).astype(np.uint8) for each in np.unique(ids[ids > 0])]
        stills.append(Clip.still(image, [_head(outline) for outline in outlines]))
        picture = read_image(image)
        for outline in filter(_is_whole, outlines):
            rim = ids[cv2.dilate(outline, np.ones((3, 3))) > outline]
            if np.count_nonzero(rim) < SETTINGS.max_touched_share * len(rim):
                people.append(trimmed(picture, opacity(outline), _head(outline)))
    return stills, people


def clothing_co_parsing(root: Path) -> Iterator[Cutout]:
    """Cuts the one person out of each fashion photograph that has labels for its pixels."""
    closing = np.ones((SETTINGS.garment_gap_px, SETTINGS.garment_gap_px))
    for labels in find(root, "annotations/pixel-level/*.mat", CLOTHING.name):
        garments = (read_matlab(labels, "groundtruth") > 0).astype(np.uint8)
        height, width = (round(SETTINGS.clothing_scale * side) for side in garments.shape)
        outline = resize(cv2.morphologyEx(garments, cv2.MORPH_CLOSE, closing), (width, height))
        if _is_whole(outline):
            picture = resize(read_image(root / "photos" / f"{labels.stem}.jpg"), (width, height))
            yield trimmed(picture, opacity(outline), _head(outline))
