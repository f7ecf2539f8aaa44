"""Reading Label Studio's JSON."""

import base64
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from mopn.annotations.annotation import Annotation, Shape, expecting

FORMAT_NAME = "Label Studio's JSON (not JSON-MIN)"
NOT_SHAPES = (
    "labels",
    "choices",
    "textarea",
    "relation",
    "rating",
    "number",
    "taxonomy",
    "datetime",
)
BUCKET_SCHEMES = ("s3", "gs", "azure-blob")  # what follows them is a file's name, unquoted


def _path_in(address: str) -> str:
    """The path of the file that an address leads to."""
    scheme, _, name = address.partition("://")
    if scheme in BUCKET_SCHEMES:
        return name
    parts = urlsplit(address)
    query = parse_qs(parts.query)
    if "fileuri" in query:  # Label Studio's own link to cloud storage
        target = query["fileuri"][0]
        if "://" not in target:
            target = base64.urlsafe_b64decode(target.replace(" ", "+") + "==").decode()
        return _path_in(target)
    return query.get("d", [unquote(parts.path)])[0]  # `d` is for local storage


def _file_name(task: dict[str, Any]) -> str:
    """The path of a task's image, taken from its address."""
    data = task["data"]
    return _path_in(data["image"] if "image" in data else next(iter(data.values()), ""))


def _shape(kind: str, value: dict[str, Any], image_size: tuple[float, float]) -> Shape | None:
    """A region's shape in percent of the picture, or None if it cannot stand for a person."""
    if kind == "polygon":
        return Shape.around(*zip(*value["points"], strict=True))
    if kind == "keypoint":
        return Shape(value["x"], value["y"])
    if kind == "ellipse":
        return Shape(value["x"], value["y"], 2 * value["radiusX"], 2 * value["radiusY"])
    if kind != "rectangle":
        return None
    # A rectangle turns clockwise about its top left corner.
    angle = math.radians(value.get("rotation", 0))
    aspect = image_size[0] / image_size[1]
    width, height = value["width"], value["height"]
    x = value["x"] + (width * math.cos(angle) - height / aspect * math.sin(angle)) / 2
    y = value["y"] + (width * aspect * math.sin(angle) + height * math.cos(angle)) / 2
    return Shape(x, y, width, height)


def _annotations(
    results: list[dict[str, Any]], frame: str, task_location: str
) -> Iterator[Annotation]:
    """An annotation for each region that one person drew on a frame."""
    # A bare shape tag keeps its label in a second result with the same id.
    labels = {
        each.get("id"): each["value"]["labels"] for each in results if each["type"] == "labels"
    }
    for number, result in enumerate(results, 1):
        if result["type"] in NOT_SHAPES:
            continue
        location = f"{task_location}, region {number}"
        with expecting(location, FORMAT_NAME):
            value = result["value"]
            kind = result["type"].removesuffix("labels")
            width, height = result.get("original_width"), result.get("original_height")
            image_size = (float(width), float(height)) if width and height else None
            names = value.get(result["type"]) or labels.get(result.get("id"), [])
            annotation = Annotation(location, frame, None, image_size=image_size, relative=True)
            annotation = annotation.of_classes(names)
            if shape := _shape(kind, value, image_size or (1, 1)):
                yield annotation._replace(shape=Shape(*(part / 100 for part in shape)))
            else:
                yield annotation._replace(unusable=f"a {kind!r} region")


def _precedence(submission: dict[str, Any]) -> tuple[bool, str]:
    return bool(submission.get("ground_truth")), submission.get("updated_at", "")


def read(path: Path, tasks: list[dict[str, Any]]) -> Iterator[Annotation]:
    """The annotations of each finished task. One with no regions is an empty frame.

    Several people may label one picture, and their work must not be added up. So only the
    submission that is flagged as ground truth is read, or else the latest.
    """
    for number, task in enumerate(tasks, 1):
        location = f"{path}, task {number}"
        with expecting(location, FORMAT_NAME):
            submissions = [each for each in task["annotations"] if not each.get("was_cancelled")]
            if not submissions:
                continue
            best = max(submissions, key=_precedence)
            frame = _file_name(task)
            drawn = list(_annotations(best["result"], frame, location))
            yield from drawn or [Annotation(location, frame, None)]
