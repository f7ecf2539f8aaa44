"""CVAT's XML 1.1, for images and for video."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.annotations.formats.text import read_label_text
from mopn.errors import MopnError

WHAT = "CVAT's XML 1.1"


def _shapes(element: ElementTree.Element) -> list[Shape]:
    """None at all for a kind that cannot stand for a person."""

    def numbers(*names: str) -> list[float]:
        return [float(element.attrib[name]) for name in names]

    if element.tag == "box":
        return [Shape.around(numbers("xtl", "xbr"), numbers("ytl", "ybr"))]
    if element.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return [Shape(x, y, 2 * across, 2 * down)]
    if element.tag == "mask":
        return [Shape.box(*numbers("left", "top", "width", "height"))]
    if element.tag not in ("points", "polygon"):
        return []
    pairs = (pair.split(",") for pair in element.attrib["points"].split(";"))
    points = [Shape(float(x), float(y)) for x, y in pairs]
    if element.tag == "points":
        return points
    return [Shape.around([each.x for each in points], [each.y for each in points])]


def _marks(element: ElementTree.Element, blank: Annotation) -> Iterator[Annotation]:
    with expecting(blank.place, WHAT):
        shapes = _shapes(element)
    yield from (blank._replace(shape=shape) for shape in shapes)
    if not shapes:
        yield blank._replace(unusable=f"a {element.tag}")


def read(path: Path) -> Iterator[Annotation]:
    try:
        root = ElementTree.fromstring(read_label_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise MopnError(f"cannot read {path}: it is not valid XML ({error})") from error
    if root.tag != "annotations":
        raise MopnError(f"cannot read {path}: expected {WHAT}, whose root is <annotations>")
    with expecting(str(path), WHAT):
        for image in root.iterfind("image"):
            name = "/".join(filter(None, [image.get("subset"), image.attrib["name"]]))
            canvas = float(image.attrib["width"]), float(image.attrib["height"])
            for number, element in enumerate(image, 1):
                if element.tag != "tag":
                    place, label = f"{path}, {name!r}, shape {number}", element.get("label", "")
                    yield from _marks(element, Annotation(place, name, None, label, canvas))
        stated = [float(side.text or "") for side in root.iterfind("meta//original_size/*")]
        size = (stated[0], stated[1]) if stated else None
        for track in root.iterfind("track"):
            for element in track:
                if element.get("outside") != "1":
                    frame, label = element.attrib["frame"], track.get("label", "")
                    place = f"{path}, track {track.get('id')}, frame {frame}"
                    yield from _marks(
                        element, Annotation(place, frame, None, label, size, may_be_index=True)
                    )
