"""Reading CVAT's XML 1.1, for images and for video."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.annotations.formats.cvat_tasks import Task, project_tasks, stated_size, tasks_of
from mopn.annotations.formats.text import read_label_text
from mopn.annotations.frame_names import VIDEO_FRAME, video_frame_name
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


def _own_number(frame: str, task: Task) -> int:
    """A frame's number in its own video, from its number in a project."""
    number = int(frame) - task.offset
    if number not in task.frames:
        raise ValueError(f"task {task.name!r} has no frame {frame}")
    return number


def _read_image(path: Path, image: ElementTree.Element, task: Task) -> Iterator[Annotation]:
    name = image.attrib["name"]
    if task.frames and task.video and (numbered := VIDEO_FRAME.match(name)):
        name = video_frame_name(_own_number(numbered[1], task), suffix="")
    name = "/".join(filter(None, [image.get("subset"), name]))
    size = float(image.attrib["width"]), float(image.attrib["height"])
    for number, element in enumerate(image, 1):
        if element.tag != "tag":  # a tag describes the whole image
            location = f"{path}, {image.attrib['name']!r}, shape {number}"
            label = element.get("label", "")
            template = Annotation(location, name, None, label, image_size=size)
            yield from _annotations(element, template)


def _read_track(path: Path, track: ElementTree.Element, task: Task) -> Iterator[Annotation]:
    label = track.get("label", "")
    for element in track:
        if element.get("outside") != "1":
            frame = element.attrib["frame"]
            location = f"{path}, track {track.get('id')}, frame {frame}"
            if task.frames:
                frame = str(_own_number(frame, task))
            template = Annotation(
                location, frame, None, label, image_size=task.size, may_be_index=True
            )
            yield from _annotations(element, template)


def _choose(
    path: Path, root: ElementTree.Element, footage: Path | None
) -> dict[ElementTree.Element, Task]:
    """The images and tracks that label `footage`, each with its task."""
    images, tracks = root.findall("image"), root.findall("track")
    tasks = project_tasks(root)
    if len(tasks) < 2:
        return dict.fromkeys(images + tracks, Task(size=stated_size(root, "meta//original_size")))
    chosen = {task.id: task for task in tasks_of(footage, tasks, path, has_tracks=bool(tracks))}
    return {
        element: task
        for element in images + tracks
        if (task := chosen.get(element.attrib["task_id"]))
    }


def read(path: Path, footage: Path | None = None) -> Iterator[Annotation]:
    """The annotations of the file's images, and then of its tracks: in a project, `footage`'s."""
    try:
        root = ElementTree.fromstring(read_label_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise MopnError(f"cannot read {path}: it is not valid XML ({error})") from error
    if root.tag != "annotations":
        raise MopnError(f"cannot read {path}: expected {FORMAT_NAME}, whose root is <annotations>")
    with expecting(str(path), FORMAT_NAME):
        for element, task in _choose(path, root, footage).items():
            read_element = _read_image if element.tag == "image" else _read_track
            yield from read_element(path, element, task)
