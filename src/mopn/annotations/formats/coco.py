"""Reading COCO's JSON, with boxes or keypoints."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from mopn.annotations.annotation import Annotation, Shape, expecting

FORMAT_NAME = "COCO's JSON"
ON_THE_HEAD = re.compile(r"(?<![a-z])(head|nose|eye|ear)(?![a-z])", re.IGNORECASE)


def _shape(entry: dict[str, Any], category: dict[str, Any]) -> Shape:
    """The middle of the keypoints that are on the head, or else the box."""
    values = entry.get("keypoints") or []  # x, y and visibility, over and over
    names = category.get("keypoints") or []
    points = list(zip(values[::3], values[1::3], values[2::3], strict=True))
    if len(points) > 1:
        points = [
            each for each, name in zip(points, names, strict=False) if ON_THE_HEAD.search(name)
        ]
    if labelled := [(x, y) for x, y, visibility in points if visibility]:
        return Shape(fmean(x for x, _ in labelled), fmean(y for _, y in labelled))
    return Shape.box(*map(float, entry["bbox"]))


def _image_size(image: dict[str, Any]) -> tuple[float, float] | None:
    if image.get("width") and image.get("height"):
        return float(image["width"]), float(image["height"])
    return None


def read(path: Path, content: dict[str, Any]) -> Iterator[Annotation]:
    """The annotations in `content`, which is the parsed file."""
    with expecting(str(path), FORMAT_NAME):
        images = {image["id"]: image for image in content["images"]}
        categories = {category["id"]: category for category in content.get("categories", [])}
        for number, entry in enumerate(content["annotations"], 1):
            location = f"{path}, annotation {entry.get('id', number)}"
            with expecting(location, FORMAT_NAME):
                image = images[entry["image_id"]]
                category = categories.get(entry.get("category_id"), {})
                yield Annotation(
                    location,
                    frame=str(image["file_name"]),
                    shape=_shape(entry, category),
                    label=str(category.get("name", entry.get("category_id", ""))),
                    image_size=_image_size(image),
                    unusable="a crowd region" if int(entry.get("iscrowd") or 0) else "",
                )
