"""Reading the JSON and CSV of the VGG Image Annotator (VIA), versions 1 and 2."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.annotations.formats.text import table_rows

SHAPE_COLUMN = "region_shape_attributes"
COLUMNS = ("filename", SHAPE_COLUMN, "region_attributes")


def pictures(content: dict[str, Any]) -> list[dict[str, Any]]:
    """The entry for each picture, in exported annotations or in a whole project."""
    return list(content.get("_via_img_metadata", content).values())


def regions(picture: dict[str, Any]) -> list[dict[str, Any]]:
    listed = picture["regions"]
    return list(listed.values()) if isinstance(listed, dict) else listed  # VIA 1 numbers them


def box(drawn: dict[str, Any]) -> Shape:
    return Shape.box(drawn["x"], drawn["y"], drawn["width"], drawn["height"])


def _shape(drawn: dict[str, Any]) -> Shape | None:
    """A region's shape in pixels, or None if it cannot stand for a person."""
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


def _annotation(
    location: str, frame: str, drawn: dict[str, Any], attributes: dict[str, Any]
) -> Annotation:
    """A region's annotation. Attributes are free-form, so its class is the first that is text."""
    label = next((each for each in attributes.values() if isinstance(each, str)), "")
    if shape := _shape(drawn):
        return Annotation(location, frame, Shape(*map(float, shape)), label)
    return Annotation(location, frame, None, label, unusable=f"a {drawn['name']!r} region")


def read_json(path: Path, content: dict[str, Any]) -> Iterator[Annotation]:
    """The annotations in `content`, which is the parsed file."""
    with expecting(str(path), "the JSON of VIA 1 or 2, COCO or Label Studio"):
        for picture in pictures(content):
            listed = regions(picture)
            name = str(picture["filename"])
            for number, region in enumerate(listed, 1):
                location = f"{path}, {name!r}, region {number}"
                with expecting(location, "a VIA region"):
                    attributes = region.get("region_attributes", {})
                    yield _annotation(location, name, region["shape_attributes"], attributes)


def read_csv(path: Path, text: str) -> Iterator[Annotation]:
    """The annotations in VIA's CSV, whose cells hold JSON."""
    for location, _, (name, shape, attributes) in table_rows(path, text, COLUMNS):
        with expecting(location, "a row of VIA's CSV"):
            if drawn := json.loads(shape or "{}"):
                yield _annotation(location, name, drawn, json.loads(attributes or "{}"))
