"""Reading YOLO's text files: one for each picture, with a line for each box or outline."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.errors import MopnError
from mopn.files import read_text

OTHER_FILE_STEMS = {"classes", "readme", "train", "val", "valid", "validation", "test"}
CLASS_NAME_FILES = ("data.yaml", "obj.names", "classes.txt")
MAX_BYTES = 2**22  # of one file: a hundred thousand boxes in one picture


def _read_class_names(folder: Path) -> tuple[dict[int, str], bool]:
    """The classes' names by number, and whether keypoints follow each box.

    The file that says so may be up to two folders higher, as it is from `labels/train`.
    """
    folders = [folder, *folder.absolute().parents[:2]]
    for file in filter(
        Path.is_file, (each / name for each in folders for name in CLASS_NAME_FILES)
    ):
        text = read_text(file, MAX_BYTES)
        if file.suffix != ".yaml":
            return dict(enumerate(text.strip().splitlines())), False
        try:
            content = yaml.safe_load(text)
            names = content["names"]
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {number: str(name) for number, name in pairs}, "kpt_shape" in content
        except (yaml.YAMLError, LookupError, TypeError) as error:
            raise MopnError(f"cannot read {file}: expected YOLO's list of class names") from error
    return {}, False


def _shape(values: list[float]) -> Shape:
    """The box, or the bounding box of the outline, that follows the class on a line."""
    if len(values) >= 6 and len(values) % 2 == 0:
        return Shape.around(values[::2], values[1::2])
    if len(values) in (4, 5):  # a fifth is a detector's confidence
        return Shape(*values[:4])
    raise ValueError(f"it has {len(values) + 1} numbers")


def read(path: Path) -> Iterator[Annotation]:
    """The annotations in one text file, or in every one under a folder."""
    folder = path if path.is_dir() else path.parent
    names, has_keypoints = _read_class_names(folder)
    files = sorted(path.rglob("*.[tT][xX][tT]")) if path.is_dir() else [path]
    for file in files:
        if file.name.startswith(".") or file.name.partition(".")[0].lower() in OTHER_FILE_STEMS:
            continue
        frame = file.relative_to(folder).with_suffix("").as_posix()
        for number, line in enumerate(read_text(file, MAX_BYTES).splitlines(), 1):
            if not line.strip():
                continue
            location = f"{file}, line {number}"
            with expecting(location, "YOLO's class, x, y, width, height"):
                # No share of a picture reaches 1,000, so a comma is a decimal one.
                class_id, *values = map(float, line.replace(",", ".").split())
                shape = _shape(values[:4] if has_keypoints else values)
                label = names.get(int(class_id), f"{class_id:g}")
                yield Annotation(location, frame, shape, label, relative=True)
