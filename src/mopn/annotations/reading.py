"""Telling which kind of label file a path is."""

import csv
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from mopn.annotations.annotation import Annotation
from mopn.annotations.formats import coco, cvat, label_studio, labels_csv, via, yolo
from mopn.annotations.formats.text import MAX_LABELS, over_the_limit, read_label_text
from mopn.errors import MopnError


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_label_text(path))
    except (ValueError, RecursionError) as error:
        raise MopnError(f"cannot read {path}: it is not valid JSON ({error})") from error


def _from_json(path: Path) -> Iterable[Annotation]:
    if not isinstance(content := read_json(path), dict):
        return label_studio.read(path, content if isinstance(content, list) else [content])
    if "images" in content:
        return coco.read(path, content)
    return label_studio.read(path, [content]) if "data" in content else via.read_json(path, content)


def _marks(path: Path) -> Iterable[Annotation]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return yolo.read(path)
    if suffix == ".xml":
        return cvat.read(path)
    if suffix == ".json":
        return _from_json(path)
    if suffix == ".zip":
        raise MopnError(f"cannot read {path}: unpack it, and name the label file inside")
    text = read_label_text(path)
    if via.SHAPE_COLUMN in text.lower():
        return via.read_csv(path, text)
    if suffix == ".txt" and "frame" not in text.lower():
        return yolo.read(path)
    return labels_csv.read(path, text)


def read_annotations(path: Path) -> list[Annotation]:
    try:
        # Classes are typed by hand, and "head " is no other class than "head".
        marks = [
            mark._replace(label=mark.label.strip()) if mark.label else mark
            for mark in islice(_marks(path), MAX_LABELS + 1)
        ]
    except csv.Error as error:
        raise MopnError(f"cannot read {path}: it is not valid CSV ({error})") from error
    if len(marks) > MAX_LABELS:
        raise over_the_limit(path, MAX_LABELS, "labels")
    return marks
