"""Reading CVAT's XML 1.1, for images and for video."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.annotations.formats.text import read_label_text
from mopn.errors import MopnError

FORMAT_NAME = "CVAT's XML 1.1"


def _shapes(element: ElementTree.Element) -> list[Shape]:
    """The shapes that an element holds: none if its kind cannot stand for a person."""

    def numbers(*names: str) -> list[float]:
        return [float(element.attrib[name]) for name in names]

    if element.tag == "box":
        return [Shape.around(numbers("xtl", "xbr"), numbers("ytl", "ybr"))]
    if element.tag == "ellipse":
        x, y, x_radius, y_radius = numbers("cx", "cy", "rx", "ry")
        return [Shape(x, y, 2 * x_radius, 2 * y_radius)]
    if element.tag == "mask":
        return [Shape.box(*numbers("left", "top", "width", "height"))]
    if element.tag not in ("points", "polygon"):
        return []
    pairs = (pair.split(",") for pair in element.attrib["points"].split(";"))
    points = [Shape(float(x), float(y)) for x, y in pairs]
    if element.tag == "points":
        return points
    return [Shape.around([each.x for each in points], [each.y for each in points])]


def _annotations(element: ElementTree.Element, template: Annotation) -> Iterator[Annotation]:
    """A copy of `template` for each of the element's shapes, or one that says it is unusable."""
    with expecting(template.location, FORMAT_NAME):
        shapes = _shapes(element)
    yield from (template._replace(shape=shape) for shape in shapes)
    if not shapes:
        yield template._replace(unusable=f"a {element.tag}")


def _read_images(path: Path, root: ElementTree.Element) -> Iterator[Annotation]:
    for image in root.iterfind("image"):
        name = "/".join(filter(None, [image.get("subset"), image.attrib["name"]]))
        size = float(image.attrib["width"]), float(image.attrib["height"])
        for number, element in enumerate(image, 1):
            if element.tag != "tag":  # a tag describes the whole image
                location = f"{path}, {name!r}, shape {number}"
                label = element.get("label", "")
                template = Annotation(location, name, None, label, image_size=size)
                yield from _annotations(element, template)


def _read_tracks(path: Path, root: ElementTree.Element) -> Iterator[Annotation]:
    sides = [float(side.text or "") for side in root.iterfind("meta//original_size/*")]
    size = (sides[0], sides[1]) if sides else None
    for track in root.iterfind("track"):
        label = track.get("label", "")
        for element in track:
            if element.get("outside") != "1":
                frame = element.attrib["frame"]
                location = f"{path}, track {track.get('id')}, frame {frame}"
                template = Annotation(
                    location, frame, None, label, image_size=size, may_be_index=True
                )
                yield from _annotations(element, template)


def read(path: Path) -> Iterator[Annotation]:
    """The annotations of the file's images, and then those of its tracks."""
    try:
        root = ElementTree.fromstring(read_label_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise MopnError(f"cannot read {path}: it is not valid XML ({error})") from error
    if root.tag != "annotations":
        raise MopnError(f"cannot read {path}: expected {FORMAT_NAME}, whose root is <annotations>")
    with expecting(str(path), FORMAT_NAME):
        yield from _read_images(path, root)
        yield from _read_tracks(path, root)
