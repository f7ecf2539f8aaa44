"""Reading a label file of any supported format, which is told from its name and content."""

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


def _read_json_export(path: Path) -> Iterable[Annotation]:
    content = read_json(path)
    if isinstance(content, list):
        return label_studio.read(path, content)
    if isinstance(content, dict) and "images" in content:
        return coco.read(path, content)
    if isinstance(content, dict) and "data" not in content:
        return via.read_json(path, content)
    return label_studio.read(path, [content])  # a single task


def _read_any_format(path: Path, footage: Path | None) -> Iterable[Annotation]:
    """Tell a label file's format by its name and its content, and read it."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return yolo.read(path)
    if suffix == ".xml":
        return cvat.read(path, footage)
    if suffix == ".json":
        return _read_json_export(path)
    if suffix == ".zip":
        raise MopnError(f"cannot read {path}: unpack it, and name the label file inside")
    text = read_label_text(path)
    if via.SHAPE_COLUMN in text.lower():
        return via.read_csv(path, text)
    if suffix == ".txt" and "frame" not in text.lower():
        return yolo.read(path)
    return labels_csv.read(path, text)


def read_annotations(path: Path, footage: Path | None = None) -> list[Annotation]:
    """The annotations in a label file, or in a folder of YOLO's files.

    Where a file says that it labels several videos, only those of `footage` are read.
    """
    try:
        # Classes are typed by hand, and "head " is no other class than "head".
        annotations = [
            annotation._replace(label=annotation.label.strip()) if annotation.label else annotation
            for annotation in islice(_read_any_format(path, footage), MAX_LABELS + 1)
        ]
    except csv.Error as error:
        raise MopnError(f"cannot read {path}: it is not valid CSV ({error})") from error
    if len(annotations) > MAX_LABELS:
        raise over_the_limit(path, MAX_LABELS, "labels")
    return annotations
