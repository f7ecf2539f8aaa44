"""The public data sets that the shipped models learn from, as pictures and as cut-outs to paste."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from mopn.arrays import Points, as_points
from mopn.datasets import photographs, public
from mopn.datasets.clips import Clip, Dataset
from mopn.datasets.folders import find
from mopn.datasets.photographs import Photograph
from mopn.datasets.targets import adaptive_sigmas
from mopn.model.card import Credit
from mopn.training.data import outlined
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.cutouts import Cutout, cut_out_box, cut_out_people, trimmed
from mopn.training.data.geometric import Photographs
from mopn.training.data.overhead import from_above
from mopn.video.images import read_image

HOUSES = Credit(
    name="Houses", makers="Ahmed and Moustafa, IJCCI 2016", terms="Free to use, with a citation"
)
GROCERIES = Credit(
    name="Grocery Store", makers="Klasson, Zhang and Kjellström, WACV 2019", terms="MIT"
)
GREY_NEGATIVES = Credit(
    name="Haar cascade negatives",
    makers="Collected by Joakim Söderberg",
    terms="None stated; the pictures were gathered from the web",
)
CAMERA_STILLS = Credit(
    name="Human Detection Dataset, model-labelled",
    makers="A copy by Mouso00, by its layout of Constantin Werner's set",
    terms="None found; many pictures were gathered from the web",
)
RENDERED = Credit(name="Rendered scenes", makers="mopn", terms="Apache-2.0")
VALIDATION_STILLS = 16  # from each set of crowds
ALSO_A_TEST_IMAGE = "IMG_121.jpg"  # ShanghaiTech A's training image 121 is its test image 98
KNOWN_FAILURE = "2007_003682.jpg"  # a bird feeder among VOC's photographs, kept for testing
HEIGHT_IN_SIGMAS = 12  # in a packed crowd, a person's height in units of the adaptive blur
MIN_OBJECT_PX = 30  # a narrower object is not cut out


def torsos_to_heads(torsos: Points) -> Points:
    """Moves UCSD's labels up to the heads. Its people grow from 14 to 30 pixels tall with y."""
    return torsos - np.outer(3 + 0.055 * torsos[:, 1], [0, 1])


def _unmeasured(clip: Clip) -> Photograph:
    return Photograph(clip.files[0], clip.heads[0], np.full(len(clip.heads[0]), np.nan))


def _packed(clip: Clip) -> Photograph:
    """Takes people's heights from the distances between their heads."""
    heads = clip.heads[0]
    return Photograph(clip.files[0], heads, HEIGHT_IN_SIGMAS * adaptive_sigmas(heads))


def _outlined_people(pictures: Sequence[Photograph]) -> Iterator[Cutout]:
    """Cuts out those of whom half or more is seen, in any pose."""
    for photograph in pictures:
        for person, outline in photograph.outlines:
            width, height = np.ptp(outline, axis=0)
            if height > max(width, person.height_px / 2, 80):
                picture = read_image(photograph.file)
                mask = np.zeros(picture.shape[:2], np.uint8)
                cv2.fillPoly(mask, [outline.round().astype(np.int32)], 1)
                yield trimmed(picture, outlined.opacity(mask), as_points(person[:2]))


def _objects(pictures: Sequence[Photograph]) -> Iterator[Cutout]:
    """Cuts animals, plants and furniture out of VOC's photographs, by GrabCut in their boxes."""
    for photograph in pictures:
        for box in photographs.voc_objects(photograph):
            if min(box.width, box.height) > MIN_OBJECT_PX and box.width < 2 * box.height:
                yield from filter(None, [cut_out_box(read_image(photograph.file), box)])


def _training_stills(dataset: Dataset) -> Sequence[Clip]:
    return dataset.train[:-VALIDATION_STILLS]


@dataclass(frozen=True)
class PublicSets:
    """The sets in one folder, laid out as `docs/default-model.md` says. Each is read lazily."""

    root: Path

    @cached_property
    def shanghaitech_a(self) -> Dataset:
        whole = public.shanghaitech_a(self.root / "ShanghaiTech")
        unseen = [clip for clip in whole.train if clip.files[0].name != ALSO_A_TEST_IMAGE]
        return replace(whole, train=unseen)

    @cached_property
    def shanghaitech_b(self) -> Dataset:
        return public.shanghaitech_b(self.root / "ShanghaiTech")

    @cached_property
    def beijing_brt(self) -> Dataset:
        return public.beijing_brt(self.root / "Beijing-BRT-dataset")

    @cached_property
    def ucsd(self) -> Dataset:
        return public.ucsd(self.root / "ucsd" / "clips")

    @property
    def crowds(self) -> list[Dataset]:
        """The sets of crowds in stills."""
        return [self.shanghaitech_a, self.shanghaitech_b, self.beijing_brt]

    def training_clips(self) -> list[Clip]:
        """What is learned from, of the sets that `mopn evaluate` reads."""
        stills = (clip for dataset in self.crowds for clip in _training_stills(dataset))
        return [*stills, *self.ucsd.train]

    @staticmethod
    def validation_stills(*datasets: Dataset) -> list[Clip]:
        """The last training stills of some sets of crowds, which no crop is cut from."""
        return [clip for dataset in datasets for clip in dataset.train[-VALIDATION_STILLS:]]

    def credits(self) -> list[Credit]:
        return [
            *(dataset.credit for dataset in (*self.crowds, self.ucsd)),
            *photographs.CREDITS,
            outlined.PENN_FUDAN,
            outlined.CLOTHING,
            HOUSES,
            RENDERED,
        ]

    @cached_property
    def packed_crowds(self) -> list[Photograph]:
        return list(map(_packed, _training_stills(self.shanghaitech_a)))

    @cached_property
    def streets(self) -> list[Photograph]:
        return list(map(_unmeasured, _training_stills(self.shanghaitech_b)))

    @cached_property
    def stations(self) -> list[Photograph]:
        return list(map(_unmeasured, _training_stills(self.beijing_brt)))

    @cached_property
    def _penn_fudan(self) -> tuple[list[Clip], list[Cutout]]:
        return outlined.penn_fudan(self.root / "PennFudanPed")

    @cached_property
    def pavements(self) -> list[Photograph]:
        stills, _ = self._penn_fudan
        return list(map(_unmeasured, stills))

    @cached_property
    def coco(self) -> list[Photograph]:
        return photographs.coco(self.root / "coco")

    @cached_property
    def hard_hats(self) -> list[Photograph]:
        return photographs.hard_hat(self.root / "hard-hat")

    @cached_property
    def overhead(self) -> list[Photograph]:
        return photographs.caviar(self.root / "caviar")

    @cached_property
    def thermal(self) -> list[Photograph]:
        return photographs.hit_uav(self.root / "hit-uav")

    @cached_property
    def everyday(self) -> list[Photograph]:
        """VOC 2012's photographs, less those that are kept for testing."""
        tests = [each for each in photographs.pascal_voc(self.root / "voc") if each.is_empty][::3]
        kept_back = {KNOWN_FAILURE, *(each.file.name for each in tests)}
        found = photographs.pascal_voc(self.root / "voc2012")
        return [each for each in found if each.file.name not in kept_back]

    @cached_property
    def outdoors(self) -> list[Photograph]:
        """Streets and landscapes with nobody in them."""
        return photographs.inria_negatives(self.root / "inria", "train_neg")

    @cached_property
    def empty(self) -> list[Photograph]:
        """All photographs of nobody. The more varied sets are repeated."""
        houses = find(self.root / "Houses-dataset", "*/*.jpg", HOUSES.name)
        return [
            *self.outdoors * 3,
            *[each for each in self.everyday if each.is_empty] * 6,
            *map(Photograph.of, sorted(houses, key=lambda file: file.stem.endswith("frontal"))),
        ]

    @cached_property
    def shelves(self) -> list[Photograph]:
        """Piles of fruit and rows of cartons, which are as large as heads."""
        files = find(self.root / "GroceryStoreDataset", "dataset/train/**/*.jpg", GROCERIES.name)
        return list(map(Photograph.of, files))

    @cached_property
    def empty_and_grey(self) -> list[Photograph]:
        files = find(self.root / "haarcascade-negatives", "images/*.jpg", GREY_NEGATIVES.name)
        return list(map(Photograph.of, files))

    @cached_property
    def unlabelled(self) -> list[Path]:
        """Pictures of near people whose heads nobody has marked: on cameras, and in any pose."""
        cameras = find(self.root / "human-detection", "1/*.png", CAMERA_STILLS.name)
        return [*cameras, *(each.file for each in self.everyday if not each.is_empty)]

    @cached_property
    def people(self) -> list[Cutout]:
        """Cut-outs to paste. The few with the best outlines and poses are repeated."""
        streets, stations = map(_training_stills, (self.shanghaitech_b, self.beijing_brt))
        _, pedestrians = self._penn_fudan
        return [
            *cut_out_people(streets, height_at_top_px=110, growth=0.45),
            *cut_out_people(stations, height_at_top_px=50, growth=0.33),
            *pedestrians * 4,
            *list(_outlined_people(self.coco)) * 3,
            *outlined.clothing_co_parsing(self.root / "clothing-co-parsing"),
        ]

    @cached_property
    def ceiling_views(self) -> CopyPaste:
        """People from above, pasted on scenes that are enlarged to be as plain as floors."""
        floors = Photographs(self.empty, (1.5, 6))
        people = from_above(self.people)
        return CopyPaste(floors, people, chance=1, max_people=45, person_heights_px=(32, 170))

    @cached_property
    def objects(self) -> list[Cutout]:
        """Cut-outs of things that are not people."""
        return list(_objects([each for each in self.everyday if each.is_empty]))
