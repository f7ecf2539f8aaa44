"""Loaders of public data sets, each in its distributed layout and with its standard split."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mopn.annotations.annotation import expecting
from mopn.annotations.formats import via
from mopn.annotations.policy import LabelPolicy
from mopn.annotations.reading import read_json
from mopn.arrays import Points, as_points, size_of, within
from mopn.datasets.clips import Clip, Dataset
from mopn.datasets.folders import find, matlab_points, read_matlab
from mopn.datasets.own_footage import labelled_clip
from mopn.datasets.registry import UCF_FOLDS
from mopn.errors import MopnError
from mopn.model.card import Credit
from mopn.video.images import read_image
from mopn.video.sizing import Sizing

MALL_TRAINING_SHARE = 800 / 2000  # its first frames
UCSD_CLIPS = 10
UCSD_TRAINING_CLIPS = range(3, 7)  # frames 601 to 1,400
NO_TERMS = "No terms stated"
NATIVE_SIZING = Sizing(min_pixels=320 * 240, max_pixels=1024 * 1024)  # most are left unscaled


def _still(image: Path, labels: Path, *keys: str) -> Clip:
    return Clip.still(image, matlab_points(read_matlab(labels, *keys)))


def _shanghaitech(root: Path, part: str, sigma: float | None) -> Dataset:
    """Load part A or B, from its own folder or from the one that holds both."""
    name = f"ShanghaiTech {part}"
    folder = next(root.glob(f"part_{part}*/"), root)
    folder_name = folder.resolve().name
    if folder_name.startswith("part_") and not folder_name.startswith(f"part_{part}"):
        raise MopnError(
            f"{folder} is not {name}: expected part_{part}, or the folder that holds it"
        )

    def stills(split: str) -> list[Clip]:
        truth = find(folder, f"{split}_data/ground[-_]truth", name)[0]
        return [
            _still(image, truth / f"GT_{image.stem}.mat", "image_info", "location")
            for image in find(folder, f"{split}_data/images/IMG_*.jpg", name)
        ]

    credit = Credit(
        name=name, makers="Zhang, Zhou, Chen, Gao and Ma, CVPR 2016", terms="BSD-2-Clause"
    )
    return Dataset(credit, stills("train"), stills("test"), NATIVE_SIZING, sigma)


def shanghaitech_a(root: Path) -> Dataset:
    """Photographs of dense crowds, from the web."""
    return _shanghaitech(root, "A", sigma=None)


def shanghaitech_b(root: Path) -> Dataset:
    """Photographs of busy streets."""
    return _shanghaitech(root, "B", sigma=15)


def beijing_brt(root: Path) -> Dataset:
    """Stills from the cameras of a bus station."""
    credit = Credit(
        name="Beijing-BRT", makers="Ding, Lin, He, Wang and Huang, ICASSP 2018", terms=NO_TERMS
    )

    def stills(split: str) -> list[Clip]:
        return [
            _still(image, root / split / "ground_truth" / f"{image.stem}.mat", "loc")
            for image in find(root, f"{split}/frame/*.jpg", credit.name)
        ]

    return Dataset(credit, stills("train"), stills("test"), Sizing.of(360 * 640), sigma=None)


def ucf_cc_50(root: Path, fold: int) -> Dataset:
    """Fifty photographs of very dense crowds. `fold`, from 1, picks the fifth that is tested."""
    credit = Credit(
        name="UCF_CC_50", makers="Idrees, Saleemi, Seibert and Shah, CVPR 2013", terms=NO_TERMS
    )
    stills = [
        _still(image, root / f"{image.stem}_ann.mat", "annPoints")
        for image in find(root, "[0-9]*.jpg", credit.name)
    ]
    if len(stills) % UCF_FOLDS:
        raise MopnError(f"{root} holds {len(stills)} images: expected the 50 of {credit.name}")
    fold_size = len(stills) // UCF_FOLDS
    test = stills[(fold - 1) * fold_size : fold * fold_size]
    train = [clip for clip in stills if clip not in test]
    return Dataset(credit, train, test, NATIVE_SIZING, sigma=None)


def _sequence(images: list[Path], labels: Path, *keys: str) -> Clip:
    """A clip labelled as Mall and UCSD are: a MATLAB list `frame`, with a table `loc` in each."""
    frames = read_matlab(labels, *keys, "frame")
    if len(frames) != len(images):
        raise MopnError(
            f"{labels} labels {len(frames)} frames, but {images[0].parent} holds {len(images)}"
        )
    return Clip(
        tuple(images), {index: matlab_points(frame["loc"]) for index, frame in enumerate(frames)}
    )


def mall(root: Path) -> Dataset:
    """One camera in a shopping centre."""
    credit = Credit(
        name="Mall",
        makers="Chen, Loy, Gong and Xiang, BMVC 2012",
        terms="Research only, non-commercial",
    )
    video = _sequence(find(root, "frames/seq_*.jpg", credit.name), root / "mall_gt.mat")
    frames = range(len(video.heads))
    split = round(len(frames) * MALL_TRAINING_SHARE)
    roi = read_matlab(root / "perspective_roi.mat", "roi", "mask").astype(np.uint8)
    train, test = video.only(frames[:split]), video.only(frames[split:])
    return Dataset(credit, [train], [test], Sizing.of(640 * 480), sigma=4, roi=roi)


def ucsd(root: Path) -> Dataset:
    """One camera on a walkway: the ten original clips, or videos with CSVs and `roi.png`."""
    if (root / "roi.png").exists():
        name = "UCSD (some clips, re-encoded)"
        roi = read_image(root / "roi.png")[..., 0] > 127
        videos = find(root, "00[0-9].avi", name)
        clips = {
            int(video.stem): labelled_clip(
                video, video.with_suffix(".csv"), LabelPolicy(beyond_edges=True)
            )
            for video in videos
        }
    else:
        name = "UCSD"
        clips = {}
        for number in range(UCSD_CLIPS):
            stem = f"vidf1_33_{number:03}"
            images = find(root, f"ucsdpeds/vidf/{stem}.y/*.png", name)
            clips[number] = _sequence(images, root / "vidf-cvpr" / f"{stem}_frame_full.mat", "fgt")
        roi = read_matlab(root / "vidf-cvpr" / "vidf1_33_roi_mainwalkway.mat", "roi", "mask")
    credit = Credit(name=name, makers="Chan, Liang and Vasconcelos, CVPR 2008", terms=NO_TERMS)
    for number, clip in clips.items():  # its labels follow people out of the picture
        in_view = {index: within(heads, size_of(roi)) for index, heads in clip.heads.items()}
        clips[number] = replace(clip, heads=in_view)
    train = [clip for number, clip in clips.items() if number in UCSD_TRAINING_CLIPS]
    test = [clip for clip in clips.values() if clip not in train]
    return Dataset(
        credit,
        train,
        test,
        Sizing.of(480 * 320),
        sigma=6,
        roi=roi.astype(np.uint8),
        scored_in_roi=True,
    )


def _via_box_centres(path: Path) -> Points:
    """The centres of the head boxes in one of FDST's label files."""
    with expecting(str(path), "one frame's head boxes in VIA's JSON"):
        if len(pictures := via.pictures(read_json(path))) != 1:
            raise ValueError(f"it has {len(pictures)} frames")
        drawn = [region["shape_attributes"] for region in via.regions(pictures[0])]
        if others := [each["name"] for each in drawn if each["name"] != "rect"]:
            raise ValueError(f"it has a {others[0]}")
        return as_points([via.box(each)[:2] for each in drawn])


def fdst(root: Path) -> Dataset:
    """Short videos of several scenes, with a box around each head in every frame."""
    credit = Credit(
        name="FDST", makers="Fang, Zhan, Cai, Gao and Hu, ICME 2019", terms="See its makers' terms"
    )

    def video(folder: Path) -> Clip:
        images = find(folder, "*.jpg", f"a video of {credit.name}")
        return Clip(
            tuple(images),
            {
                index: _via_box_centres(image.with_suffix(".json"))
                for index, image in enumerate(images)
            },
        )

    train, test = (
        [video(folder) for folder in find(root, f"{split}_data/*/", credit.name)]
        for split in ("train", "test")
    )
    return Dataset(credit, train, test, Sizing.of(640 * 360), sigma=3)
