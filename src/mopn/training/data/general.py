"""The general mix, which trains the fast model: public sets, empty and rendered scenes."""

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
from mopn.training.data.hard_negatives import Detailed, Mosaic
from mopn.training.data.outlined import CLOTHING, PENN_FUDAN, clothing_co_parsing, penn_fudan
from mopn.training.data.pools import Blanks, Footage, Pool, RenderedScenes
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
STRETCH = 1.25  # the greatest factor on a crop's aspect ratio
EMPTY_SIZING = Sizing(min_pixels=500 * 375, max_pixels=640 * 480)  # of photographs of nobody
VALIDATION_STILLS = 16  # from each of two sets
ALSO_A_TEST_IMAGE = "IMG_121.jpg"  # ShanghaiTech A's training image 121 is its test image 98
LIMITS = (
    "People who are hidden behind others are missed, so a camera at eye level counts too few.",
    "Posters, mirrors, mannequins and some posts and plants are counted as people.",
    "It has not learned from overhead, fisheye or thermal cameras, nor from faces close up.",
    "A packed crowd of hundreds is overcounted by about a tenth.",
)


def empty_photographs(folder: Path) -> tuple[list[Clip], list[Clip]]:
    """Finds VOC's photographs with no person: those to train on, and every third to test on."""
    empty = [
        Clip.still(folder / "JPEGImages" / f"{labels.stem}.jpg", [])
        for labels in find(folder, "Annotations/*.xml", "PASCAL VOC")
        if "person" not in {name.text for name in ElementTree.parse(labels).iterfind("object/name")}
    ]
    return [clip for number, clip in enumerate(empty) if number % 3], empty[::3]


def empty_houses(folder: Path) -> tuple[list[Clip], list[Clip]]:
    """Finds the estate agents' photographs of rooms, and those of the fronts of houses."""
    photographs = [Clip.still(file, []) for file in find(folder, "*/*.jpg", HOUSES.name)]
    facades = [clip for clip in photographs if clip.files[0].stem.endswith("frontal")]
    return [clip for clip in photographs if clip not in facades], facades


def torsos_to_heads(torsos: Points) -> Points:
    """Moves UCSD's labels up to the heads. Its people grow from 14 to 30 pixels tall with y."""
    return torsos - np.outer(3 + 0.055 * torsos[:, 1], [0, 1])


def general_training_data(root: Path) -> TrainingData:
    """Loads the mix from a folder of data sets. `docs/default-model.md` gives its layout."""
    shanghaitech_a = public.shanghaitech_a(root / "ShanghaiTech")
    shanghaitech_b = public.shanghaitech_b(root / "ShanghaiTech")
    beijing_brt = public.beijing_brt(root / "Beijing-BRT-dataset")
    ucf_cc_50 = public.ucf_cc_50(root / "ucf_cc_50", fold=1)
    ucsd = public.ucsd(root / "ucsd" / "clips")
    datasets = [shanghaitech_a, shanghaitech_b, beijing_brt, ucf_cc_50, ucsd]

    streets = shanghaitech_b.train[:-VALIDATION_STILLS]
    stations = beijing_brt.train[:-VALIDATION_STILLS]
    validation = [
        *shanghaitech_b.train[-VALIDATION_STILLS:],
        *beijing_brt.train[-VALIDATION_STILLS:],
    ]
    dense = [clip for clip in shanghaitech_a.train if clip.files[0].name != ALSO_A_TEST_IMAGE]
    densest = [*ucf_cc_50.train, *ucf_cc_50.test]
    everyday, _ = empty_photographs(root / "voc")
    rooms, facades = empty_houses(root / "Houses-dataset")
    # Repeated, so that the few everyday photographs and the outdoor ones are seen more often.
    empty = [*everyday * 15, *facades * 3, *rooms]
    pavements, pedestrians = penn_fudan(root / "PennFudanPed")
    people = [
        *cut_out_people(streets, height_at_top_px=110, growth=0.45),
        *cut_out_people(stations, height_at_top_px=50, growth=0.33),
        *pedestrians * 4,
        *clothing_co_parsing(root / "clothing-co-parsing"),
    ]

    footage = partial(Footage, stretch=STRETCH)
    empty_scenes = partial(footage, empty, sizing=EMPTY_SIZING)
    pasted = partial(CopyPaste, people=people)
    walkway = footage(ucsd.train, zoom=(1.6, 3.6), to_heads=torsos_to_heads)
    mosaics = Mosaic(Detailed(empty_scenes(zoom=(0.3, 1.2)), pattern_chance=0))
    pools: list[tuple[float, Pool]] = [
        (0.33, pasted(footage(streets, zoom=(0.4, 1.25)), chance=0.2, max_people=6)),
        (0.11, pasted(footage(dense, zoom=(0.55, 1.6)), chance=0.1, max_people=6)),
        (0.10, pasted(footage(stations, zoom=(0.55, 1.9)), chance=0.2, max_people=6)),
        (0.01, footage(densest, zoom=(0.8, 1.8))),
        (0.03, pasted(walkway, chance=0.5, max_people=8)),
        (0.06, pasted(footage(pavements, zoom=(0.45, 0.9)), chance=0.5, max_people=8)),
        (0.22, pasted(Detailed(empty_scenes(zoom=(0.6, 2.6))), chance=0.75, max_people=60)),
        (0.10, pasted(mosaics, chance=0.7, max_people=36)),
        (0.02, RenderedScenes()),
        (0.02, pasted(Blanks(), chance=0.2, max_people=10)),
    ]
    train = [*streets, *dense, *stations, *densest, *ucsd.train, *pavements, *dict.fromkeys(empty)]
    credits = [dataset.credit for dataset in datasets]
    return TrainingData(
        dataset=Dataset(RENDERED, train, test=[], sizing=REAL_TIME, sigma=None),
        credits=[*credits, PENN_FUDAN, CLOTHING, VOC, HOUSES, RENDERED],
        train=train,
        validation=validation,
        pools=pools,
        augment_strength=1.0,
        height_pool=pasted(empty_scenes(zoom=(0.6, 2)), chance=1, max_people=30),
        limits=LIMITS,
    )
