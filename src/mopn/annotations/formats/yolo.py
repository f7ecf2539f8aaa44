"""YOLO's text files: one for each picture, with a line for each box or outline."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from mopn.annotations.annotation import Annotation, Shape, expecting
from mopn.errors import MopnError
from mopn.files import read_text

NOT_LABELS = {"classes", "readme", "train", "val", "valid", "validation", "test"}
NAME_LISTS = ("data.yaml", "obj.names", "classes.txt")
MAX_BYTES = 2**22  # of one file: a hundred thousand boxes in one picture


def _description(folder: Path) -> tuple[dict[int, str], bool]:
    """The classes' names, and whether keypoints follow each box. It may be above `labels/train`."""
    folders = [folder, *folder.absolute().parents[:2]]
    for file in filter(Path.is_file, (each / name for each in folders for name in NAME_LISTS)):
        text = read_text(file, MAX_BYTES)
        if file.suffix != ".yaml":
            return dict(enumerate(text.strip().splitlines())), False
        try:
            names = (content := yaml.safe_load(text))["names"]
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {number: str(name) for number, name in pairs}, "kpt_shape" in content
        except (yaml.YAMLError, LookupError, TypeError) as error:
            raise MopnError(f"cannot read {file}: expected YOLO's list of class names") from error
    return {}, False


def read(path: Path) -> Iterator[Annotation]:
    """One text file, or every one under a folder."""
    folder = path if path.is_dir() else path.parent
    names, has_keypoints = _description(folder)
    for file in sorted(path.rglob("*.[tT][xX][tT]")) if path.is_dir() else [path]:
        if file.name.startswith(".") or file.name.partition(".")[0].lower() in NOT_LABELS:
            continue
        frame = file.relative_to(folder).with_suffix("").as_posix()
        for number, line in enumerate(read_text(file, MAX_BYTES).splitlines(), 1):
            if not line.strip():
                continue
            with expecting(place := f"{file}, line {number}", "YOLO's class, x, y, width, height"):
                kind, *values = map(float, line.replace(",", ".").split())  # no share reaches 1,000
                values = values[:4] if has_keypoints else values
                if len(values) >= 6 and len(values) % 2 == 0:
                    shape = Shape.around(values[::2], values[1::2])
                elif len(values) in (4, 5):  # a fifth is a detector's confidence
                    shape = Shape(*values[:4])
                else:
                    raise ValueError(f"it has {len(values) + 1} numbers")
                yield Annotation(
                    place, frame, shape, names.get(int(kind), f"{kind:g}"), relative=True
                )
