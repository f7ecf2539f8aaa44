"""The general mix, which trains the fast model: the share of each kind of picture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mopn.datasets.clips import Dataset
from mopn.datasets.photographs import Photograph
from mopn.model.spec import REAL_TIME
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.geometric import (
    ANY_WAY_UP,
    Distorting,
    Distortion,
    Photographs,
    Spot,
    Spots,
)
from mopn.training.data.hard_negatives import Detailed, Mosaic
from mopn.training.data.photometric import Greyed
from mopn.training.data.pools import Blanks, Footage, Pool, RenderedScenes
from mopn.training.data.public_sets import (
    CAMERA_STILLS,
    GREY_NEGATIVES,
    GROCERIES,
    RENDERED,
    PublicSets,
    torsos_to_heads,
)
from mopn.training.data.training_data import CalibrationPools, Syllabus, TrainingData

# Mild, because a small network has little to spare, and counting sets a turned camera upright.
DISTORTION = Distortion(
    turn_chance=0.04, tilt_chance=0.1, squeeze_chance=0.2, squeezes=(1.05, 2.1), coarse_chance=0.2
)
HEAD_CHEST_AND_HIPS = (0, 0.3, 0.55)
LIMITS = (
    "People who are hidden behind others are missed, so a camera at eye level counts too few.",
    "Posters, mirrors, mannequins and some posts and plants are counted as people.",
    "People who are very near, or seen from straight above, are often missed.",
)


def _pasting_people(sets: PublicSets) -> partial[CopyPaste]:
    return partial(CopyPaste, people=sets.people, body_points=HEAD_CHEST_AND_HIPS)


def _distorted(pools: list[tuple[float, Pool]]) -> list[tuple[float, Pool]]:
    return [(share, Distorting(pool, DISTORTION)) for share, pool in pools]


def _pools(sets: PublicSets) -> list[tuple[float, Pool]]:
    crops = partial(Photographs, hides_ignored=True)
    pasted = _pasting_people(sets)
    cluttered = partial(CopyPaste, people=sets.objects, person_heights_px=(14, 150), max_people=20)
    streets = cluttered(crops(sets.streets, (0.42, 1.3), aim_chance=0.5), chance=0.1)
    walkway = Footage(sets.ucsd.train, (1.6, 3.6), to_heads=torsos_to_heads)
    empty_scenes = crops(sets.empty, (0.5, 2.0))
    grey_scenes = crops(sets.empty_and_grey, (0.55, 1.6))
    mosaics = Mosaic(crops([*sets.empty, *sets.shelves], (0.4, 1.0)))
    return [
        (0.25, pasted(streets, chance=0.2, max_people=6)),
        (0.07, crops(sets.packed_crowds, (0.55, 1.6), aim_chance=0.3)),
        (0.08, pasted(crops(sets.stations, (0.55, 1.9)), chance=0.2, max_people=6)),
        (0.015, pasted(walkway, chance=0.5, max_people=8)),
        (0.03, pasted(crops(sets.pavements, (0.25, 0.9)), chance=0.5, max_people=8)),
        (0.13, pasted(crops(sets.coco, (0.35, 1.0)), chance=0.3, max_people=20)),
        (0.12, pasted(crops(sets.hard_hats, (0.35, 0.9)), chance=0.15, max_people=10)),
        (0.015, crops(sets.overhead, (1.0, 3.0), aim_chance=1)),
        (0.005, crops(sets.thermal, (1.2, 3.0))),
        (0.11, pasted(Detailed(empty_scenes, pattern_chance=0.12), chance=0.75, max_people=60)),
        (0.06, pasted(cluttered(empty_scenes, chance=1), chance=0.85, max_people=40)),
        (0.05, Greyed(pasted(grey_scenes, chance=0.8, max_people=40))),
        (0.04, pasted(mosaics, chance=0.7, max_people=36)),
        (0.015, RenderedScenes()),
        (0.01, pasted(Blanks(), chance=0.2, max_people=10)),
    ]


def _labelled_pools(sets: PublicSets, labelled: Sequence[Photograph]) -> list[tuple[float, Pool]]:
    crops = Photographs(labelled, (0.5, 1.2), long_side_px=384)
    return _distorted([(0.14, _pasting_people(sets)(crops, chance=0.25, max_people=15))])


def _mined_pools(sets: PublicSets, spots: Sequence[Spot]) -> list[tuple[float, Pool]]:
    pasted = partial(_pasting_people(sets), chance=0.6, max_people=20)
    return _distorted([(0.07, pasted(Spots(spots))), (0.07, pasted(Mosaic(Spots(spots), turns=1)))])


def _syllabus(sets: PublicSets) -> Syllabus:
    empty = (*sets.empty, *sets.empty_and_grey, *sets.shelves[::3])  # shelves come in near copies
    return Syllabus(
        unlabelled=sets.unlabelled,
        empty=list(dict.fromkeys(each.file for each in empty)),
        labelled_pools=partial(_labelled_pools, sets),
        mined_pools=partial(_mined_pools, sets),
    )


def _calibration_pools(sets: PublicSets) -> CalibrationPools:
    pasted = CopyPaste(Photographs(sets.empty, (0.6, 2)), sets.people, chance=1, max_people=30)
    streets = Photographs(sets.streets, (0.35, 1.2), aim_chance=1)
    others = (
        Photographs(sets.stations, (0.6, 1.9), aim_chance=1),
        Photographs(sets.packed_crowds, (0.6, 1.6)),
        Photographs(sets.coco, (0.4, 1.0), aim_chance=1),
        Photographs(sets.hard_hats, (0.4, 0.9), aim_chance=1),
        Photographs(sets.pavements, (0.3, 0.8), aim_chance=1),
    )
    # Beyond the heights that the network counts well, in both directions.
    of_any_height = replace(pasted, person_heights_px=(16, 360))
    everyday = Photographs(sets.coco, (0.2, 1.2), aim_chance=1, hides_ignored=True)
    workers = Photographs(sets.hard_hats, (0.2, 1.0), aim_chance=1)
    return CalibrationPools(
        heights=[of_any_height, everyday, of_any_height, workers],
        poses=[streets, streets, pasted, *others],
    )


def general_training_data(root: Path) -> TrainingData:
    """Loads the mix from a folder of data sets."""
    sets = PublicSets(root)
    train = sets.training_clips()
    return TrainingData(
        dataset=Dataset(RENDERED, train, test=[], sizing=REAL_TIME, sigma=None),
        credits=[*sets.credits(), GROCERIES, GREY_NEGATIVES, CAMERA_STILLS],
        train=train,
        validation=sets.validation_stills(sets.shanghaitech_b, sets.beijing_brt),
        pools=[
            *_distorted(_pools(sets)),
            (0.04, Distorting(sets.ceiling_views, ANY_WAY_UP)),
        ],
        augment_strength=1.0,
        calibration_pools=_calibration_pools(sets),
        syllabus=_syllabus(sets),
        limits=LIMITS,
    )
