"""The JSON and CSV of the VGG Image Annotator, versions 1 and 2."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.annotations.formats.text import cells_of

SHAPE_COLUMN = "region_shape_attributes"
COLUMNS = ("filename", SHAPE_COLUMN, "region_attributes")


def pictures(content: dict[str, Any]) -> list[dict[str, Any]]:
    """Of exported annotations, or of a whole project."""
    return list(content.get("_via_img_metadata", content).values())


def regions(picture: dict[str, Any]) -> list[dict[str, Any]]:
    listed = picture["regions"]
    return list(listed.values()) if isinstance(listed, dict) else listed  # VIA 1 numbers them


def box(drawn: dict[str, Any]) -> Shape:
    return Shape.box(drawn["x"], drawn["y"], drawn["width"], drawn["height"])


def _shape(drawn: dict[str, Any]) -> Shape | None:
    match drawn["name"]:
        case "point":
            return Shape(drawn["cx"], drawn["cy"])
        case "rect":
            return box(drawn)
        case "circle":
            return Shape(drawn["cx"], drawn["cy"], 2 * drawn["r"], 2 * drawn["r"])
        case "ellipse":
            return Shape(drawn["cx"], drawn["cy"], 2 * drawn["rx"], 2 * drawn["ry"])
        case "polygon":
            return Shape.around(drawn["all_points_x"], drawn["all_points_y"])
    return None


def _mark(place: str, frame: str, drawn: dict[str, Any], attributes: dict[str, Any]) -> Annotation:
    """Attributes are free-form. The label is the first one that is text."""
    label = next((each for each in attributes.values() if isinstance(each, str)), "")
    if shape := _shape(drawn):
        return Annotation(place, frame, Shape(*map(float, shape)), label)
    return Annotation(place, frame, None, label, unusable=f"a {drawn['name']!r} region")


def read_json(path: Path, content: dict[str, Any]) -> Iterator[Annotation]:
    with expecting(str(path), "the JSON of VIA 1 or 2, COCO or Label Studio"):
        for picture in pictures(content):
            listed, name = regions(picture), str(picture["filename"])
            for number, region in enumerate(listed, 1):
                with expecting(place := f"{path}, {name!r}, region {number}", "a VIA region"):
                    attributes = region.get("region_attributes", {})
                    yield _mark(place, name, region["shape_attributes"], attributes)


def read_csv(path: Path, text: str) -> Iterator[Annotation]:
    for place, _, (name, shape, attributes) in cells_of(path, text, COLUMNS):
        with expecting(place, "a row of VIA's CSV"):
            if drawn := json.loads(shape or "{}"):
                yield _mark(place, name, drawn, json.loads(attributes or "{}"))
