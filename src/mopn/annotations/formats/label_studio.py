"""Label Studio's JSON."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from mopn.annotations.annotation import Annotation, Shape, expecting

WHAT = "Label Studio's JSON (not JSON-MIN)"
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


def _file_name(task: dict[str, Any]) -> str:
    data = task["data"]
    address = urlsplit(data["image"] if "image" in data else next(iter(data.values()), ""))
    return parse_qs(address.query).get("d", [unquote(address.path)])[0]  # `d` is for local storage


def _shape(kind: str, value: dict[str, Any], canvas: tuple[float, float]) -> Shape | None:
    """Its units are percent of the picture."""
    if kind == "polygon":
        return Shape.around(*zip(*value["points"], strict=True))
    if kind == "keypoint":
        return Shape(value["x"], value["y"])
    if kind == "ellipse":
        return Shape(value["x"], value["y"], 2 * value["radiusX"], 2 * value["radiusY"])
    if kind != "rectangle":
        return None
    # A rectangle turns clockwise about its top left corner.
    turn, aspect = math.radians(value.get("rotation", 0)), canvas[0] / canvas[1]
    width, height = value["width"], value["height"]
    x = value["x"] + (width * math.cos(turn) - height / aspect * math.sin(turn)) / 2
    y = value["y"] + (width * aspect * math.sin(turn) + height * math.cos(turn)) / 2
    return Shape(x, y, width, height)


def _marks(results: list[dict[str, Any]], frame: str, where: str) -> Iterator[Annotation]:
    # A bare shape tag keeps its label in a second result with the same id.
    labels = {
        each.get("id"): each["value"]["labels"] for each in results if each["type"] == "labels"
    }
    for number, result in enumerate(results, 1):
        if result["type"] in NOT_SHAPES:
            continue
        with expecting(place := f"{where}, region {number}", WHAT):
            value, kind = result["value"], result["type"].removesuffix("labels")
            width, height = result.get("original_width"), result.get("original_height")
            canvas = (float(width), float(height)) if width and height else None
            label = " ".join(value.get(result["type"]) or labels.get(result.get("id"), []))
            mark = Annotation(place, frame, None, label, canvas, relative=True)
            if shape := _shape(kind, value, canvas or (1, 1)):
                yield mark._replace(shape=Shape(*(part / 100 for part in shape)))
            else:
                yield mark._replace(unusable=f"a {kind!r} region")


def read(path: Path, tasks: list[dict[str, Any]]) -> Iterator[Annotation]:
    for number, task in enumerate(tasks, 1):
        with expecting(place := f"{path}, task {number}", WHAT):
            if not (
                done := [each for each in task["annotations"] if not each.get("was_cancelled")]
            ):
                continue
            # Several people may label one picture, and their marks must not be added up.
            best = max(
                done, key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at", ""))
            )
            frame = _file_name(task)
            yield from list(_marks(best["result"], frame, place)) or [
                Annotation(place, frame, None)
            ]
