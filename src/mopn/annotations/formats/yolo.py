"""Reading YOLO's text files: one for each picture, with a line for each box or outline.

After the class comes a box, a box with keypoints, or an outline. A detector may add its confidence,
and a tracker its id.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.errors import MopnError
from mopn.files import read_text

LINE = "YOLO's class, x, y, width, height"
OTHER_FILE_STEMS = {"classes", "readme", "train", "val", "valid", "validation", "test"}
CLASS_LISTS = ("*.names", "classes.txt", "_darknet.labels")
MAX_BYTES = 2**22  # of one file: a hundred thousand boxes in one picture
KEYPOINT_REACH = 0.6  # of a box's size: how far from its centre its keypoints lie
KEYPOINTS_IN_REACH = 0.75  # the share that do, since a detector places some wrongly


class _Description(NamedTuple):
    """What a data set says of its labels."""

    names: dict[int, str]
    has_keypoints: bool


def _read_yaml(file: Path) -> _Description | None:
    """A data set's YAML file may have any name, so None stands for one about something else."""
    content: Any = None
    with suppress(yaml.YAMLError, RecursionError, ValueError, MopnError):
        content = yaml.safe_load(read_text(file, MAX_BYTES))
    is_description = isinstance(content, dict) and content.keys() & {"names", "kpt_shape"}
    if not (is_description or file.stem == "data"):
        return None
    with expecting(str(file), "YOLO's list of class names, in UTF-8"):
        names = content.get("names", [])
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return _Description({int(key): str(name) for key, name in pairs}, "kpt_shape" in content)


def _files(folder: Path, *patterns: str) -> list[Path]:
    matches = (file for pattern in patterns for file in sorted(folder.glob(pattern)))
    return [file for file in matches if file.is_file() and not file.name.startswith(".")]


def _describe(labels: Path) -> _Description:
    """Read the nearest files that describe the labels: from `labels/train`, two folders higher."""
    names: dict[int, str] = {}
    for folder in (labels, *labels.resolve().parents[:2]):
        files = _files(folder, "*.[yY][aA][mM][lL]", "*.[yY][mM][lL]")
        found = {file.name: described for file in files if (described := _read_yaml(file))}
        if first := next(iter(found.values()), None):
            if any(other != first for other in found.values()):
                raise MopnError(
                    f"{' and '.join(found)} in {folder} describe different labels: "
                    f"put the right one in {labels}, alone"
                )
            return first._replace(names=names or first.names)
        if not names and (lists := _files(folder, *CLASS_LISTS)):
            names = dict(enumerate(read_text(lists[0], MAX_BYTES).strip().splitlines()))
    return _Description(names, has_keypoints=False)


def _have_ids(lines: list[list[str]]) -> bool:
    """Whether one file's lines end in a confidence and an id, which could pass for a point."""
    return all(words[-1].isdecimal() for words in lines if len(words) >= 7 and len(words) % 2)


def _looks_like_keypoints(values: list[float]) -> bool:
    """Whether the first four values are a box around the rest, and no points of an outline."""
    x, y, width, height, *rest = values

    def is_in_box(point: tuple[float, float]) -> bool:
        reach_x, reach_y = KEYPOINT_REACH * width, KEYPOINT_REACH * height
        return abs(point[0] - x) <= reach_x and abs(point[1] - y) <= reach_y

    if is_in_box((width, height)):  # as an outline's second point is
        return False
    for stride in (2, 3):  # without and with visibility
        pairs = zip(rest[::stride], rest[1::stride], strict=False)
        points = [point for point in pairs if any(point)]  # a hidden one is at (0, 0)
        if sum(map(is_in_box, points)) >= KEYPOINTS_IN_REACH * len(points):
            return True
    return False


def _shape(values: list[float]) -> Shape:
    """The box, or the bounding box of the outline. An odd value at the end is neither's."""
    if len(values) < 4:
        raise ValueError(f"it has {len(values) + 1} numbers")
    if len(values) < 6:
        return Shape(*values[:4])
    return Shape.around(values[:-1:2], values[1::2])


def _read_lines(file: Path) -> Iterator[tuple[str, float, list[float]]]:
    """The location, class and values of each line, without a tracker's two."""
    # No share of a picture reaches 1,000, so a comma is a decimal one.
    lines = [line.replace(",", ".").split() for line in read_text(file, MAX_BYTES).splitlines()]
    have_ids = _have_ids(lines)
    for number, words in enumerate(lines, 1):
        if words:
            location = f"{file}, line {number}"
            with expecting(location, LINE):
                class_id, *values = map(float, words)
            could_have_id = len(values) >= 6 and len(values) % 2 == 0
            if could_have_id and (have_ids or values[-1] >= 2):
                del values[-2:]
            yield location, class_id, values


def read(path: Path) -> Iterator[Annotation]:
    """The annotations in one text file, or in every one under a folder."""
    folder = path if path.is_dir() else path.parent
    names, has_keypoints = _describe(folder)
    files = sorted(path.rglob("*.[tT][xX][tT]")) if path.is_dir() else [path]
    like_keypoints = []  # for each line that is read as an outline
    for file in files:
        if file.name.startswith(".") or file.name.partition(".")[0].lower() in OTHER_FILE_STEMS:
            continue
        frame = file.relative_to(folder).with_suffix("").as_posix()
        for location, class_id, values in _read_lines(file):
            if has_keypoints:
                del values[4:]
            elif len(values) >= 6:
                like_keypoints.append(_looks_like_keypoints(values))
            with expecting(location, LINE):
                label = names.get(int(class_id), f"{class_id:g}")
                yield Annotation(location, frame, _shape(values), label, relative=True)
    if sum(like_keypoints) > len(like_keypoints) / 2:
        raise MopnError(
            f"{path}: its lines look like boxes with keypoints, not outlines; "
            f"put the data set's YAML file, with its kpt_shape, in {folder}"
        )
