"""COCO's JSON, with boxes or keypoints."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from mopn.annotations.annotation import Annotation, Shape, expecting

WHAT = "COCO's JSON"
ON_THE_HEAD = re.compile(r"(?<![a-z])(head|nose|eye|ear)(?![a-z])", re.IGNORECASE)


def _shape(annotation: dict[str, Any], category: dict[str, Any]) -> Shape:
    """The middle of the keypoints that are on the head, or else the box."""
    values, names = annotation.get("keypoints") or [], category.get("keypoints") or []
    points = list(zip(values[::3], values[1::3], values[2::3], strict=True))
    if len(points) > 1:
        points = [
            each for each, name in zip(points, names, strict=False) if ON_THE_HEAD.search(name)
        ]
    if labelled := [(x, y) for x, y, visibility in points if visibility]:
        return Shape(fmean(x for x, _ in labelled), fmean(y for _, y in labelled))
    return Shape.box(*map(float, annotation["bbox"]))


def read(path: Path, content: dict[str, Any]) -> Iterator[Annotation]:
    with expecting(str(path), WHAT):
        images = {image["id"]: image for image in content["images"]}
        categories = {category["id"]: category for category in content.get("categories", [])}
        for number, annotation in enumerate(content["annotations"], 1):
            with expecting(place := f"{path}, annotation {annotation.get('id', number)}", WHAT):
                image = images[annotation["image_id"]]
                category = categories.get(annotation.get("category_id"), {})
                stated = image.get("width") and image.get("height")
                yield Annotation(
                    place,
                    str(image["file_name"]),
                    _shape(annotation, category),
                    str(category.get("name", annotation.get("category_id", ""))),
                    (float(image["width"]), float(image["height"])) if stated else None,
                    unusable="a crowd region" if int(annotation.get("iscrowd") or 0) else "",
                )
