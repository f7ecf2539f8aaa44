"""The pictures that the careful model learns from, and the share of each kind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from mopn.arrays import as_points
from mopn.datasets import photographs, public
from mopn.datasets.clips import Clip, Dataset
from mopn.datasets.photographs import Photograph
from mopn.datasets.targets import adaptive_sigmas
from mopn.model.card import Credit
from mopn.training.data import general, outlined
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.cutouts import Cutout, cut_out_box, cut_out_people, trimmed
from mopn.training.data.geometric import Photographs
from mopn.training.data.hard_negatives import Detailed
from mopn.training.data.pools import Blanks, Footage, Pool, RenderedScenes
from mopn.video.images import read_image

HEIGHT_IN_SIGMAS = 12  # in a packed crowd, a person's height in units of the adaptive blur
MIN_OBJECT_PX = 30  # a narrower object is not cut out
KNOWN_FAILURE = "2007_003682.jpg"  # a bird feeder among VOC's photographs, kept for testing
LIMITS = (
    "People who are hidden behind others are missed, as is someone whose head is out of view.",
    "People in posters, mirrors and screens are counted, and so are some statues and mannequins.",
    "A crowd of thousands whose heads are only a few pixels wide is undercounted.",
)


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


@dataclass(frozen=True)
class Mix:
    """The data sets in one folder. Each part is read when it is first needed."""

    root: Path

    @cached_property
    def _crowds(self) -> list[Dataset]:
        """The sets of crowds in stills: packed ones, streets and stations."""
        dense = public.shanghaitech_a(self.root / "ShanghaiTech")
        unseen = [clip for clip in dense.train if clip.files[0].name != general.ALSO_A_TEST_IMAGE]
        return [
            replace(dense, train=unseen),
            public.shanghaitech_b(self.root / "ShanghaiTech"),
            public.beijing_brt(self.root / "Beijing-BRT-dataset"),
        ]

    @cached_property
    def _walkway(self) -> Dataset:
        return public.ucsd(self.root / "ucsd" / "clips")

    def labelled_clips(self) -> list[Clip]:
        """What it learns from or is checked against, of the sets that `mopn evaluate` reads."""
        return [clip for dataset in (*self._crowds, self._walkway) for clip in dataset.train]

    def validation(self) -> Dataset:
        """Every other one of the last stills of the sets of crowds, which no tile is cut from."""
        held_out = (dataset.train[-general.VALIDATION_STILLS :: 2] for dataset in self._crowds)
        return replace(self._crowds[0], test=[clip for stills in held_out for clip in stills])

    def credits(self) -> list[Credit]:
        return [
            *(dataset.credit for dataset in (*self._crowds, self._walkway)),
            *photographs.CREDITS,
            outlined.PENN_FUDAN,
            outlined.CLOTHING,
            general.HOUSES,
            general.RENDERED,
        ]

    @cached_property
    def _everyday(self) -> list[Photograph]:
        _, tests = general.empty_photographs(self.root / "voc")
        kept_back = {KNOWN_FAILURE, *(clip.files[0].name for clip in tests)}
        found = photographs.pascal_voc(self.root / "voc2012")
        return [each for each in found if each.file.name not in kept_back]

    @cached_property
    def _coco(self) -> list[Photograph]:
        return photographs.coco(self.root / "coco")

    @cached_property
    def _pavements(self) -> tuple[list[Clip], list[Cutout]]:
        return outlined.penn_fudan(self.root / "PennFudanPed")

    def _training_stills(self) -> list[Sequence[Clip]]:
        return [dataset.train[: -general.VALIDATION_STILLS] for dataset in self._crowds]

    @cached_property
    def _people(self) -> list[Cutout]:
        """Cut-outs to paste. The few with the best outlines and poses are repeated."""
        _, streets, stations = self._training_stills()
        _, pedestrians = self._pavements
        return [
            *cut_out_people(streets, height_at_top_px=110, growth=0.45),
            *cut_out_people(stations, height_at_top_px=50, growth=0.33),
            *pedestrians * 4,
            *list(_outlined_people(self._coco)) * 3,
            *outlined.clothing_co_parsing(self.root / "clothing-co-parsing"),
        ]

    def hard_negative_pools(self) -> list[tuple[float, Pool]]:
        """Small things among a few people. Without these, a cone or a pigeon is a person."""
        objects = list(_objects([each for each in self._everyday if each.is_empty]))
        outdoors = Photographs(
            photographs.inria_negatives(self.root / "inria", "train_neg"), (0.8, 2.2)
        )
        _, streets, _ = self._training_stills()
        street = Photographs(list(map(_unmeasured, streets)), (0.5, 1.3), aim_chance=0)
        cluttered = partial(CopyPaste, people=objects, chance=1, person_heights_px=(16, 110))
        pasted = partial(CopyPaste, people=self._people, person_heights_px=(45, 180))
        return [
            (0.75, pasted(cluttered(outdoors, max_people=30), chance=0.75, max_people=40)),
            (0.25, cluttered(street, max_people=16)),
        ]

    def pools(self) -> list[tuple[float, Pool]]:
        """Each pool, with its share of the tiles."""
        root, coco, everyday = self.root, self._coco, self._everyday
        dense, streets, stations = self._training_stills()
        pavement, _ = self._pavements
        pasted = partial(CopyPaste, people=self._people, person_heights_px=(22, 240))
        rooms, facades = general.empty_houses(root / "Houses-dataset")
        empty = [
            *photographs.inria_negatives(root / "inria", "train_neg") * 3,
            *[each for each in everyday if each.is_empty] * 6,
            *map(_unmeasured, [*rooms, *facades]),
        ]
        packed, street = list(map(_packed, dense)), list(map(_unmeasured, streets))
        station = list(map(_unmeasured, stations))
        standing = [each for each in everyday if len(each.heads) and not each.ignored]
        walkway = self._walkway.train
        return [
            (0.19, pasted(Photographs(street, (0.5, 1.5)), chance=0.1, max_people=10)),
            (0.02, Photographs(street, (0.3, 0.5))),
            (0.14, Photographs(packed, (0.6, 2.2), aim_chance=0.4)),
            (0.03, Photographs(packed, (0.25, 0.6))),
            (0.07, pasted(Photographs(station, (0.6, 1.8)), chance=0.15, max_people=10)),
            (0.08, Photographs(photographs.hard_hat(root / "hard-hat"), (0.55, 1.3))),
            (0.12, pasted(Photographs(coco, (0.45, 1.4)), chance=0.2, max_people=20)),
            (0.005, Photographs(standing, (0.6, 1.6))),
            (0.01, Photographs(list(map(_unmeasured, pavement)), (0.5, 1.1))),
            (0.025, Photographs(photographs.caviar(root / "caviar"), (1.0, 3.5), aim_chance=1)),
            (0.012, Photographs(photographs.hit_uav(root / "hit-uav"), (1.0, 3.0))),
            (0.01, Footage(walkway, (1.8, 3.6), to_heads=general.torsos_to_heads)),
            (0.13, pasted(Photographs(empty, (0.7, 2.0)), chance=1, max_people=60)),
            (
                0.13,
                pasted(
                    Detailed(Photographs(empty, (0.6, 2.6)), pattern_chance=0.1),
                    chance=0.2,
                    max_people=10,
                ),
            ),
            (0.018, RenderedScenes()),
            (0.01, pasted(Blanks(), chance=0.2, max_people=10)),
        ]
