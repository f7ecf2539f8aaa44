"""Reading the JSON and CSV of the VGG Image Annotator (VIA), versions 1 and 2."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.annotations.formats.text import table_rows
from mopn.annotations.policy import BODY_NAME, HEAD_NAME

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


class _Region(NamedTuple):
    """An annotation without its class, and the values of each attribute that has any."""

    annotation: Annotation
    attributes: dict[str, list[str]]


def _values(attribute: object) -> list[str]:
    """An attribute's text or chosen option, or the options of a checkbox that are ticked."""
    if isinstance(attribute, dict):
        return sorted(option.strip() for option, is_ticked in attribute.items() if is_ticked)
    return [attribute.strip()] if isinstance(attribute, str) and attribute.strip() else []


def _region(
    location: str, frame: str, drawn: dict[str, Any], attributes: dict[str, Any]
) -> _Region:
    if shape := _shape(drawn):
        annotation = Annotation(location, frame, Shape(*map(float, shape)))
    else:
        annotation = Annotation(location, frame, None, unusable=f"a {drawn['name']!r} region")
    filled = {name: values for name, each in attributes.items() if (values := _values(each))}
    return _Region(annotation, filled)


def _class_attribute(listed: list[_Region]) -> str | None:
    """The attribute that most often names a head, or else a person, or else the only one."""
    pairs = [
        (name, value)
        for each in listed
        for name, values in each.attributes.items()
        for value in values
    ]
    for class_name in (HEAD_NAME, BODY_NAME):
        if uses := Counter(name for name, value in pairs if class_name.fullmatch(value)):
            return uses.most_common(1)[0][0]
    return pairs[0][0] if len(dict(pairs)) == 1 else None


def _with_classes(found: Iterable[_Region]) -> Iterator[Annotation]:
    """Give regions their classes. Attributes are free-form: if none is the class, all are."""
    listed = list(found)
    chosen = _class_attribute(listed)
    for annotation, attributes in listed:
        if chosen is not None:
            yield annotation.of_classes(attributes.get(chosen, []))
        else:
            pairs = sorted((name, value) for name in attributes for value in attributes[name])
            label = ", ".join(f"{name}={value}" for name, value in pairs)
            yield annotation._replace(label=label, classes=tuple(value for _, value in pairs))


def _json_regions(path: Path, content: dict[str, Any]) -> Iterator[_Region]:
    with expecting(str(path), "the JSON of VIA 1 or 2, COCO or Label Studio"):
        for picture in pictures(content):
            listed = regions(picture)
            name = str(picture["filename"])
            for number, region in enumerate(listed, 1):
                location = f"{path}, {name!r}, region {number}"
                with expecting(location, "a VIA region"):
                    attributes = region.get("region_attributes", {})
                    yield _region(location, name, region["shape_attributes"], attributes)


def _csv_regions(path: Path, text: str) -> Iterator[_Region]:
    for location, _, (name, shape, attributes) in table_rows(path, text, COLUMNS):
        with expecting(location, "a row of VIA's CSV"):
            if drawn := json.loads(shape or "{}"):
                yield _region(location, name, drawn, json.loads(attributes or "{}"))


def read_json(path: Path, content: dict[str, Any]) -> Iterator[Annotation]:
    """The annotations in `content`, which is the parsed file."""
    return _with_classes(_json_regions(path, content))


def read_csv(path: Path, text: str) -> Iterator[Annotation]:
    """The annotations in VIA's CSV, whose cells hold JSON."""
    return _with_classes(_csv_regions(path, text))
