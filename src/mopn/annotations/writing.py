"""Writing predicted heads as label files, so that labelling means correcting."""

import json
import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from mopn.annotations.formats.labels_csv import LabelsCsvWriter
from mopn.annotations.suggesting import Suggestion
from mopn.csv_text import escape_cell
from mopn.errors import MopnError
from mopn.files import atomic_write, write_text


def _write_cvat(suggestions: Sequence[Suggestion], path: Path) -> None:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    for number, each in enumerate(suggestions):
        width, height = map(str, each.size)
        name = each.picture.name
        image = SubElement(root, "image", id=str(number), name=name, width=width, height=height)
        for x, y in each.heads:
            SubElement(
                image,
                "points",
                label="head",
                occluded="0",
                source="auto",
                points=f"{x:.1f},{y:.1f}",
            )
    indent(root)
    with atomic_write(path) as partial:
        ElementTree(root).write(partial, "utf-8", xml_declaration=True)


def _write_via(suggestions: Sequence[Suggestion], path: Path) -> None:
    images = {}
    for each in suggestions:
        name = each.picture.name
        size = each.picture.stat().st_size
        points = ({"name": "point", "cx": round(x), "cy": round(y)} for x, y in each.heads.tolist())
        regions = [{"shape_attributes": point, "region_attributes": {}} for point in points]
        # VIA knows a picture by its name and its size in bytes.
        images[f"{name}{size}"] = {
            "filename": name,
            "size": size,
            "regions": regions,
            "file_attributes": {},
        }
    write_text(path, json.dumps(images))


def export_suggestions(suggestions: Sequence[Suggestion], folder: Path) -> None:
    """Fill `folder` with the frames' images, and their heads as a CSV and for CVAT and VIA."""
    try:
        (folder / "images").mkdir(parents=True)
    except FileExistsError as error:
        raise MopnError(f"cannot write {folder}: another run has written to it") from error
    with closing(LabelsCsvWriter(folder / "labels.csv")) as table:
        for each in suggestions:
            shutil.copyfile(each.picture, folder / "images" / each.picture.name)
            table.add(escape_cell(each.picture.name), each.heads)
    _write_cvat(suggestions, folder / "cvat.xml")
    _write_via(suggestions, folder / "via.json")
