"""Tiny rendered data sets, in the layouts in which the real ones are distributed.

A function for one set returns the heads that it labelled.
"""

import json

import numpy as np
from footage import save
from scipy.io import savemat

from mopn.datasets.synthetic.plaza import Plaza, write_clip

SIZE = (160, 120)


def _frames(seed, paths):
    plaza = Plaza(seed, SIZE, people=20)
    for index, path in enumerate(paths):
        save(path, plaza.picture(4 + index / 10))
        yield plaza.heads(4 + index / 10)


def _matlab(path, **values):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, values)


def _cells(items):
    cells = np.empty((1, len(items)), object)
    cells[0] = items
    return cells


def right_half():
    return np.tile(np.arange(SIZE[0]) >= SIZE[0] // 2, (SIZE[1], 1)).astype(np.uint8)


def mall(root, frames=10):
    heads = list(_frames(1, [root / f"frames/seq_{n + 1:06}.jpg" for n in range(frames)]))
    _matlab(root / "mall_gt.mat", frame=_cells([{"loc": each + 0.5} for each in heads]))
    _matlab(root / "perspective_roi.mat", roi={"mask": right_half()})
    return heads


def ucsd(root):
    clips = []
    for number in range(10):
        stem = f"vidf1_33_{number:03}"
        paths = [root / f"ucsdpeds/vidf/{stem}.y/{stem}_f{n:03}.png" for n in (1, 2)]
        clips.append(list(_frames(number + 1, paths)))
        out_of_view = [[SIZE[0] + 9, 50]]
        tables = [
            np.insert(np.vstack([each + 0.5, out_of_view]), 2, 1, axis=1) for each in clips[-1]
        ]
        frames = _cells([{"loc": table} for table in tables])
        _matlab(root / f"vidf-cvpr/{stem}_frame_full.mat", fgt={"frame": frames})
    _matlab(root / "vidf-cvpr/vidf1_33_roi_mainwalkway.mat", roi={"mask": right_half()})
    return clips


def fdst(root):
    videos = {}
    for number, folder in enumerate(["train_data/1", "train_data/2", "test_data/4"]):
        paths = [root / folder / f"{n:03}.jpg" for n in (1, 2, 3)]
        videos[folder] = list(_frames(number + 1, paths))
        for path, heads in zip(paths, videos[folder], strict=True):
            boxes = [
                {"name": "rect", "x": x - 2, "y": y - 3, "width": 4, "height": 6}
                for x, y in heads.tolist()
            ]
            entry = {"filename": path.name, "regions": [{"shape_attributes": box} for box in boxes]}
            path.with_suffix(".json").write_text(json.dumps({f"{path.name}1234": entry}))
    return videos


def _stills(images, seed):
    return [next(_frames(seed + number, [image])) for number, image in enumerate(images)]


def shanghaitech(root, part, truth="ground-truth", stills=3):
    splits = {}
    for seed, split in ((10, "train"), (500, "test")):
        folder = root / part / f"{split}_data"
        splits[split] = _stills([folder / f"images/IMG_{n + 1}.jpg" for n in range(stills)], seed)
        for number, heads in enumerate(splits[split], 1):
            info = _cells([{"location": heads + 0.5, "number": len(heads)}])
            _matlab(folder / truth / f"GT_IMG_{number}.mat", image_info=info)
    return splits


def ucf_cc_50(root):
    stills = _stills([root / f"{n}.jpg" for n in range(1, 51)], 1000)
    for number, heads in enumerate(stills, 1):
        _matlab(root / f"{number}_ann.mat", annPoints=heads + 0.5)
    return stills


def beijing_brt(root, stills=3):
    splits = {}
    for seed, split in ((2000, "train"), (3000, "test")):
        splits[split] = _stills([root / f"{split}/frame/1-{n}.jpg" for n in range(stills)], seed)
        for number, heads in enumerate(splits[split]):
            _matlab(root / f"{split}/ground_truth/1-{number}.mat", loc=heads + 0.5)
    return splits


def own_video(video, labelled, seed=1, frames=12):
    video.parent.mkdir(parents=True, exist_ok=True)
    heads = write_clip(Plaza(seed, SIZE, people=20), video, frames, rate=5)
    rows = [f"{index},{x},{y}" for index in labelled for x, y in heads[index].tolist()]
    video.with_suffix(".csv").write_text("\n".join(["frame,x,y", *rows]))
    return heads


def general(root, dense_stills=122, other_stills=18):
    """Every set of the general mix. By default, large enough for the stills that it leaves out."""
    shanghaitech(root / "ShanghaiTech", "part_A", stills=dense_stills)
    shanghaitech(root / "ShanghaiTech", "part_B", stills=other_stills)
    beijing_brt(root / "Beijing-BRT-dataset", stills=other_stills)
    for name in ("002", "004"):
        own_video(root / f"ucsd/clips/{name}.avi", range(12), seed=int(name))
    save(root / "ucsd/clips/roi.png", 255 * right_half())
    for number, thing in enumerate(["cat", "person", "bus", "sofa"]):
        for folder in ("voc", "voc2012"):
            _voc(root / folder, number, thing, (60, 10, 90, 110))
    for name in ("1_frontal.jpg", "1_kitchen.jpg"):
        save(root / "Houses-dataset/Houses Dataset" / name, Plaza(9, SIZE, people=0).picture(0))
    for name in ("GroceryStoreDataset/dataset/train/Fruit/a", "haarcascade-negatives/images/a"):
        save(root / f"{name}.jpg", Plaza(9, SIZE, people=0).picture(0))
    save(root / "human-detection/1/1.png", Plaza(9, SIZE, people=2).picture(0))
    outlined(root)
    photograph_sets(root)


def outlined(root):
    """Penn-Fudan and Clothing Co-Parsing, each with one upright rectangle for a person."""
    outline = np.zeros(SIZE[::-1], np.uint8)
    outline[10:110, 60:90] = 1
    for picture in ("PennFudanPed/PNGImages/a.png", "clothing-co-parsing/photos/0001.jpg"):
        save(root / picture, Plaza(9, SIZE, people=0).picture(0))
    save(root / "PennFudanPed/PedMasks/a_mask.png", outline)
    _matlab(root / "clothing-co-parsing/annotations/pixel-level/0001.mat", groundtruth=7 * outline)


def _voc(root, name, kind, box):
    save(root / f"JPEGImages/{name}.jpg", Plaza(9, SIZE, people=0).picture(0))
    edges = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    bounds = "".join(f"<{edge}>{value}</{edge}>" for edge, value in edges)
    thing = f"<object><name>{kind}</name><bndbox>{bounds}</bndbox></object>"
    (root / "Annotations").mkdir(exist_ok=True)
    (root / f"Annotations/{name}.xml").write_text(f"<annotation>{thing}</annotation>")


def _coco_person(image, box, keypoints=(), outline=()):
    table = np.zeros((17, 3))
    for index, place in dict(keypoints).items():
        table[index] = (*place, 2)
    fields = {"bbox": box, "keypoints": table.ravel().tolist(), "segmentation": list(outline)}
    return {"image_id": image, "iscrowd": 0, **fields}


def photograph_sets(root):
    """The sets that were labelled for other tasks."""
    for picture in (
        "coco/val2017/1",
        "hard-hat/train/images/a",
        "caviar/Walk/1",
        "inria/train_neg/a",
    ):
        save(root / f"{picture}.jpg", Plaza(9, SIZE, people=0).picture(0))
    _voc(root / "voc2012", "a", "cat", (60, 10, 90, 110))
    _voc(root / "voc2012", "b", "person", (60, 10, 90, 110))
    _voc(root / "voc2012", "c", "person", (10, 60, 110, 90))
    _voc(root / "hit-uav", "a", "Person", (60, 10, 90, 110))
    images = [
        {"id": 1, "license": 4, "file_name": "1.jpg"},
        {"id": 2, "license": 3, "file_name": "2.jpg"},
    ]
    annotations = [
        _coco_person(1, [60, 10, 30, 100], {0: (75, 20)}, [[60, 10, 90, 10, 90, 110, 60, 110]]),
        _coco_person(1, [105, 30, 30, 50], {5: (110, 45), 6: (130, 45)}),
        _coco_person(1, [0, 80, 50, 30]),
        _coco_person(2, [60, 10, 30, 100]),
    ]
    box = '<objectlist><object><box xc="80" yc="60" w="20" h="40"/></object></objectlist>'
    frames = "".join(f'<frame number="{number}">{box}</frame>' for number in range(2))
    for name, text in {
        "coco/annotations/person_keypoints_val2017.json": json.dumps(
            {"images": images, "annotations": annotations}
        ),
        "hard-hat/train/labels/a.txt": "0 .25 .25 .1 .1\n1 .75 .5 .1 .2\n2 .5 .5 .4 .9",
        "caviar/Walk/walk.xml": f"<dataset>{frames}</dataset>",
    }.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
