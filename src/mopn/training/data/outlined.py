"""Sets in which people's outlines were drawn by hand. They give the cleanest cut-outs."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mopn.arrays import Map, Points, as_points, size_of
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
HEAD_SHARE = 0.13  # of a standing person's height
KEPT_SCALE = 0.45  # Clothing Co-Parsing's people are about 750 pixels tall


def _head(outline: Map) -> Points:
    y, x = np.nonzero(outline)
    top = y < y.min() + 1 + HEAD_SHARE * np.ptp(y)
    return as_points([x[top].mean() + 0.5, y[top].mean() + 0.5])


def _is_whole(outline: Map) -> bool:
    left, top, width, height = cv2.boundingRect(outline)
    right, bottom = size_of(outline)
    clear = min(left, top, right - left - width, bottom - top - height) > 0
    return clear and 1.8 < height / width < 5


def opacity(outline: Map) -> Map:
    """Drawn a little inside the outline, so that no rim of the old background comes along."""
    return cv2.convertScaleAbs(
        cv2.GaussianBlur(outline.astype(np.float32), (0, 0), 0.9).clip(0.3) - 0.3, alpha=255 / 0.7
    )


def penn_fudan(root: Path) -> tuple[list[Clip], list[Cutout]]:
    """The street photographs with their heads, and the people whom nobody overlaps."""
    stills, people = [], []
    for image in find(root, "PNGImages/*.png", PENN_FUDAN.name):
        with Image.open(root / "PedMasks" / f"{image.stem}_mask.png") as file:
            numbers = np.asarray(file)
        outlines = [(numbers == n).astype(np.uint8) for n in np.unique(numbers[numbers > 0])]
        stills.append(Clip.still(image, [_head(outline) for outline in outlines]))
        picture = read_image(image)
        for outline in filter(_is_whole, outlines):
            touched = numbers[cv2.dilate(outline, np.ones((3, 3))) > outline]
            if np.count_nonzero(touched) < 0.05 * len(touched):
                people.append(trimmed(picture, opacity(outline), _head(outline)))
    return stills, people


def clothing_co_parsing(root: Path) -> Iterator[Cutout]:
    for labels in find(root, "annotations/pixel-level/*.mat", CLOTHING.name):
        garments = (read_matlab(labels, "groundtruth") > 0).astype(np.uint8)
        height, width = (round(KEPT_SCALE * side) for side in garments.shape)
        # Garments are outlined one by one, with thin gaps between them.
        outline = cv2.morphologyEx(garments, cv2.MORPH_CLOSE, np.ones((5, 5)))
        if _is_whole(outline := resize(outline, (width, height))):
            picture = resize(read_image(root / "photos" / f"{labels.stem}.jpg"), (width, height))
            yield trimmed(picture, opacity(outline), _head(outline))
