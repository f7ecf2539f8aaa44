"""Public sets of photographs that were labelled for other tasks, read as heads and heights."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from mopn.arrays import Array, Points, as_points
from mopn.datasets.folders import find
from mopn.model.card import Credit

CREDITS = (
    Credit(
        name="COCO val2017, the pictures whose licences allow commercial use",
        makers="Lin and others, ECCV 2014",
        terms="Labels CC BY 4.0; pictures CC BY, CC BY-SA, CC BY-ND or unrestricted",
    ),
    Credit(
        name="PASCAL VOC 2012, some photographs",
        makers="Everingham, Van Gool, Williams, Winn and Zisserman",
        terms="Flickr's terms apply to the photographs",
    ),
    Credit(name="HIT-UAV", makers="Suo and others, 2023", terms="CC BY 4.0"),
    Credit(
        name="Hard Hat Workers",
        makers="Northeastern University, China",
        terms="Public domain, as stated; the pictures were gathered from the web",
    ),
    Credit(
        name="CAVIAR",
        makers="EC Funded CAVIAR project/IST 2001 37540",
        terms="CC BY-SA, as others report",
    ),
    Credit(
        name="INRIA Person's negatives",
        makers="Dalal and Triggs, CVPR 2005",
        terms="No terms found",
    ),
)

HEAD_IN_BODY = 0.1  # where the head is in an upright body box, as a share of its height
UPRIGHT_ASPECT = 1.9  # a box this much taller than wide holds someone who stands
HEADS_IN_HEIGHT = 6.0  # a person's height, in the heights of a box around head and helmet
FIRST_FREE_LICENCE = 4  # COCO's licence ids below this forbid commercial use
MOST_COCO_PEOPLE = 10  # with more, COCO stops labelling each one
VOC_OBJECTS = (
    "bird",
    "bottle",
    "cat",
    "chair",
    "cow",
    "dog",
    "pottedplant",
    "sheep",
    "tvmonitor",
    "bicycle",
    "motorbike",
    "horse",
)

# Indices among COCO's 17 keypoints.
FACE = slice(0, 5)
SHOULDERS = slice(5, 7)
HIPS = slice(11, 13)


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Person(NamedTuple):
    """A head's place, and how tall its owner would be standing, in pixels."""

    x: float
    y: float
    height_px: float


@dataclass(frozen=True, eq=False)
class Photograph:
    """A still, with its people. A height is NaN where it is not known."""

    file: Path
    heads: Points
    heights_px: Array
    ignored: Sequence[Box] = ()  # these hold people whose heads could not be placed
    outlines: Sequence[tuple[Person, Points]] = field(default=(), repr=False)

    @classmethod
    def of(cls, file: Path, found: Iterable[Person | Box] = (), **more: Any) -> "Photograph":
        """From people, and from the boxes of those whose heads could not be placed."""
        found = list(found)
        people = np.array([each for each in found if isinstance(each, Person)]).reshape(-1, 3)
        ignored = [each for each in found if isinstance(each, Box)]
        return cls(file, as_points(people[:, :2]), people[:, 2], ignored, **more)

    @property
    def is_empty(self) -> bool:
        return not (len(self.heads) or self.ignored)


def _standing(body: Box) -> Person:
    height_px = max(body.width, body.height)
    return Person(body.left + body.width / 2, body.top + HEAD_IN_BODY * body.height, height_px)


def _if_upright(body: Box) -> Person | Box:
    """Places the head of someone who stands, unless the picture's top edge may have cut it off."""
    is_upright = body.height > UPRIGHT_ASPECT * body.width and body.top > 2
    return _standing(body) if is_upright else body


def _from_keypoints(body: Box, keypoints: Array) -> Person | Box:
    """Places the head by the face, or else above the shoulders, as for someone seen from behind."""
    face, shoulders, hips = (
        keypoints[part][keypoints[part][:, 2] > 0, :2] for part in (FACE, SHOULDERS, HIPS)
    )
    # The box alone understates the height of someone who sits, or is cut off.
    heights = [body.width, body.height]
    if len(face) > 1:
        heights.append(8 * np.ptp(face, axis=0).max())
    if len(shoulders) == 2:
        heights.append(4.4 * np.linalg.norm(shoulders[0] - shoulders[1]))
    if len(shoulders) and len(hips):
        heights.append(3.2 * np.linalg.norm(shoulders.mean(axis=0) - hips.mean(axis=0)))
    height_px = float(max(heights))
    if len(face):
        x, y = face.mean(axis=0)
        return Person(x, y, height_px)
    if len(shoulders) == 2:
        x, y = shoulders.mean(axis=0)
        if body.top > 2 and 0.06 < (y - body.top) / height_px < 0.3:
            return Person(x, body.top + 0.4 * (y - body.top), height_px)
    return body if keypoints.any() else _if_upright(body)


def coco(root: Path) -> list[Photograph]:
    """Reads the pictures of COCO val2017 that hold people, and whose licences allow any use."""
    (labels,) = find(root, "annotations/person_keypoints_val2017.json", "COCO")
    content = json.loads(labels.read_bytes())
    annotations = defaultdict(list)
    for annotation in content["annotations"]:
        annotations[annotation["image_id"]].append(annotation)
    photographs = []
    for image in content["images"]:
        people = annotations[image["id"]]
        if image["license"] < FIRST_FREE_LICENCE or not 0 < len(people) <= MOST_COCO_PEOPLE:
            continue
        found, outlines = [], []
        for annotation in people:
            body, keypoints = Box(*annotation["bbox"]), np.reshape(annotation["keypoints"], (-1, 3))
            person = body if annotation["iscrowd"] else _from_keypoints(body, keypoints)
            found.append(person)
            if isinstance(person, Person) and len(annotation["segmentation"]) == 1:
                outlines.append((person, as_points(annotation["segmentation"][0])))
        file = root / "val2017" / image["file_name"]
        photographs.append(Photograph.of(file, found, outlines=outlines))
    return photographs


def _voc_boxes(labels: Path, name: str) -> list[Box]:
    """The boxes of one class in a PASCAL VOC file."""
    boxes = []
    for thing in ElementTree.parse(labels).iterfind("object"):
        if thing.findtext("name") == name:
            left, top, right, bottom = (
                float(thing.findtext(f"bndbox/{edge}", ""))
                for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            boxes.append(Box(left, top, right - left, bottom - top))
    return boxes


def pascal_voc(root: Path) -> list[Photograph]:
    """Reads everyday photographs, about half of which hold nobody."""
    return [
        Photograph.of(
            root / "JPEGImages" / f"{labels.stem}.jpg",
            map(_if_upright, _voc_boxes(labels, "person")),
        )
        for labels in find(root, "Annotations/*.xml", "PASCAL VOC")
    ]


def voc_objects(photograph: Photograph) -> list[Box]:
    """Reads the boxes of what stands or sits about in a VOC photograph, and is not a person."""
    labels = photograph.file.parents[1] / "Annotations" / f"{photograph.file.stem}.xml"
    return [box for name in VOC_OBJECTS for box in _voc_boxes(labels, name)]


def hit_uav(root: Path) -> list[Photograph]:
    """Reads thermal pictures from a drone."""
    return [
        Photograph.of(
            root / "JPEGImages" / f"{labels.stem}.jpg",
            [*map(_standing, _voc_boxes(labels, "Person")), *_voc_boxes(labels, "DontCare")],
        )
        for labels in find(root, "Annotations/*.xml", "HIT-UAV")
    ]


def hard_hat(root: Path) -> list[Photograph]:
    """Reads Hard Hat Workers, whose YOLO classes 0 and 1 are bare and covered heads."""
    photographs = []
    for file in find(root, "*/images/*.jpg", "Hard Hat Workers"):
        with Image.open(file) as image:
            width, height = image.size
        labels = file.parents[1] / "labels" / f"{file.stem}.txt"
        rows = np.array(labels.read_text().split(), float).reshape(-1, 5)
        people = (
            Person(x * width, y * height, HEADS_IN_HEIGHT * down * height)
            for kind, x, y, _, down in rows
            if kind < 2
        )
        photographs.append(Photograph.of(file, people))
    return photographs


def caviar(root: Path) -> list[Photograph]:
    """Reads a lobby from above: a folder for each sequence, with its XML and frames as `N.jpg`."""
    photographs = []
    for labels in find(root, "*/*.xml", "CAVIAR"):
        for frame in ElementTree.parse(labels).iterfind("frame"):
            if (file := labels.with_name(f"{frame.get('number')}.jpg")).exists():
                boxes = (
                    [float(box.attrib[key]) for key in ("xc", "yc", "w", "h")]
                    for box in frame.iterfind("objectlist/object/box")
                )
                # From above, a head is nearer the middle of its box, and the box is short.
                people = (Person(x, y - 0.3 * h, 1.4 * max(w, h)) for x, y, w, h in boxes)
                photographs.append(Photograph.of(file, people))
    return photographs


def inria_negatives(root: Path, part: str) -> list[Photograph]:
    """Reads photographs of nobody. `part` is train_neg, val_neg, or neg for the test ones."""
    return [Photograph.of(file) for file in find(root, f"{part}/*.[jp][pn]g", "INRIA's negatives")]
