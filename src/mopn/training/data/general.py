"""The default model's material: several public sets, empty scenes and rendered ones."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from mopn.arrays import Points
from mopn.datasets import public
from mopn.datasets.clips import Clip, Dataset
from mopn.datasets.folders import find
from mopn.model.card import Credit
from mopn.model.spec import REAL_TIME
from mopn.training.data.copy_paste import CopyPaste
from mopn.training.data.cutouts import cut_out_people
from mopn.training.data.hard_negatives import Detailed
from mopn.training.data.outlined import CLOTHING, PENN_FUDAN, clothing_co_parsing, penn_fudan
from mopn.training.data.pools import Blanks, Clutter, Footage, Pool, RenderedScenes
from mopn.training.data.training_data import TrainingData
from mopn.video.sizing import Sizing

VOC = Credit(
    name="PASCAL VOC photographs without people",
    makers="Everingham, Van Gool, Williams, Winn and Zisserman",
    terms="Flickr's terms apply to the photographs",
)
HOUSES = Credit(
    name="Houses", makers="Ahmed and Moustafa, IJCCI 2016", terms="Free to use, with a citation"
)
RENDERED = Credit(name="Rendered scenes", makers="mopn", terms="Apache-2.0")
STRETCH = 1.25
EMPTY_SIZING = Sizing(min_pixels=500 * 375, max_pixels=640 * 480)
VALIDATION_STILLS = 16  # from each of two sets
ALSO_A_TEST_IMAGE = "IMG_121.jpg"  # ShanghaiTech A's training image 121 is its test image 98
LIMITS = (
    "People who are hidden behind others are missed, so a camera at eye level counts too few.",
    "Posters, mirrors, mannequins and some posts and plants are counted as people.",
    "It has not learned from overhead, fisheye or thermal cameras, nor from faces close up.",
    "A packed crowd of hundreds is overcounted by about a tenth.",
)


def empty_photographs(folder: Path) -> tuple[list[Clip], list[Clip]]:
    """The photographs of a VOC folder with no person labelled. Every third is kept for testing."""
    empty = [
        Clip.still(folder / "JPEGImages" / f"{labels.stem}.jpg", [])
        for labels in find(folder, "Annotations/*.xml", "PASCAL VOC")
        if "person" not in {name.text for name in ElementTree.parse(labels).iterfind("object/name")}
    ]
    return [clip for number, clip in enumerate(empty) if number % 3], empty[::3]


def empty_houses(folder: Path) -> tuple[list[Clip], list[Clip]]:
    """Estate agents' photographs: rooms, and the fronts of houses."""
    photographs = [Clip.still(file, []) for file in find(folder, "*/*.jpg", HOUSES.name)]
    facades = [clip for clip in photographs if clip.files[0].stem.endswith("frontal")]
    return [clip for clip in photographs if clip not in facades], facades


def torsos_to_heads(torsos: Points) -> Points:
    """UCSD marks torsos, and its people grow from about 14 to 30 pixels down the picture."""
    return torsos - np.outer(3 + 0.055 * torsos[:, 1], [0, 1])


def general_training_data(root: Path) -> TrainingData:
    sets = [
        dense := public.shanghaitech_a(root / "ShanghaiTech"),
        streets := public.shanghaitech_b(root / "ShanghaiTech"),
        stations := public.beijing_brt(root / "Beijing-BRT-dataset"),
        densest := public.ucf_cc_50(root / "ucf_cc_50", fold=1),
        walkway := public.ucsd(root / "ucsd" / "clips"),
    ]
    validation = [*streets.train[-VALIDATION_STILLS:], *stations.train[-VALIDATION_STILLS:]]
    street, station = streets.train[:-VALIDATION_STILLS], stations.train[:-VALIDATION_STILLS]
    throng = [clip for clip in dense.train if clip.files[0].name != ALSO_A_TEST_IMAGE]
    throng_of_thousands = [*densest.train, *densest.test]
    everyday, _ = empty_photographs(root / "voc")
    rooms, facades = empty_houses(root / "Houses-dataset")
    # Repeated, so that the few everyday photographs and the outdoor ones are seen more often.
    empty = [*everyday * 15, *facades * 3, *rooms]
    pavement, pedestrians = penn_fudan(root / "PennFudanPed")
    people = [
        *cut_out_people(street, 110, 0.45),
        *cut_out_people(station, 50, 0.33),
        *pedestrians * 4,
        *clothing_co_parsing(root / "clothing-co-parsing"),
    ]
    footage, pasted = partial(Footage, stretch=STRETCH), partial(CopyPaste, people=people)
    walkers = footage(walkway.train, (1.6, 3.6), to_heads=torsos_to_heads)
    pools: list[tuple[float, Pool]] = [
        (0.33, pasted(footage(street, (0.4, 1.25)), chance=0.2, most=6)),
        (0.11, pasted(footage(throng, (0.55, 1.6)), chance=0.1, most=6)),
        (0.10, pasted(footage(station, (0.55, 1.9)), chance=0.2, most=6)),
        (0.01, footage(throng_of_thousands, (0.8, 1.8))),
        (0.03, pasted(walkers, chance=0.5, most=8)),
        (0.06, pasted(footage(pavement, (0.45, 0.9)), chance=0.5, most=8)),
        (0.22, pasted(Detailed(footage(empty, (0.6, 2.6), EMPTY_SIZING)), chance=0.75, most=60)),
        (
            0.1,
            pasted(
                Clutter(Detailed(footage(empty, (0.3, 1.2), EMPTY_SIZING), 0)), chance=0.7, most=36
            ),
        ),
        (0.02, RenderedScenes()),
        (0.02, pasted(Blanks(), chance=0.2, most=10)),
    ]
    train = [*street, *throng, *station, *throng_of_thousands, *walkway.train, *pavement]
    train += dict.fromkeys(empty)
    return TrainingData(
        dataset=Dataset(RENDERED, train, [], REAL_TIME, sigma=None),
        credits=[
            *(dataset.credit for dataset in sets),
            PENN_FUDAN,
            CLOTHING,
            VOC,
            HOUSES,
            RENDERED,
        ],
        train=train,
        validation=validation,
        pools=pools,
        variety=1.0,
        measured=pasted(footage(empty, (0.6, 2), EMPTY_SIZING), chance=1, most=30),
        limits=LIMITS,
    )
