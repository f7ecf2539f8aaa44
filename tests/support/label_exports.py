"""Writers of one labelled box, as each tool exports it. They give a file's name and its text."""

import json

import numpy as np

HEAD = (35, 26, 10, 12)  # left, top, width and height, in a 160x128 picture
BODY = (30, 27.2, 20, 60)  # the same person's


def cvat(box, label, name="b.jpg", size=(160, 128)):
    left, top, width, height = box
    return "a.xml", (
        f'<annotations><image name="a.jpg" width="160" height="128"/>'
        f'<image name="{name}" width="{size[0]}" height="{size[1]}"><tag label="rain"/>'
        f'<box label="{label}" xtl="{left}" ytl="{top}" xbr="{left + width}" ybr="{top + height}"/>'
        "</image></annotations>"
    )


def coco(box, label, name="b.jpg", **more):
    images = [{"id": 9, "file_name": f"train/{name}", "width": 160, "height": 128}]
    annotations = [{"id": 4, "image_id": 9, "category_id": 1, "bbox": box, **more}]
    categories = [{"id": 1, "name": label, "keypoints": ["left_eye", "right_eye", "forearm"]}]
    return "a.json", json.dumps(
        {"images": images, "annotations": annotations, "categories": categories}
    )


def label_studio(box, label, name="b.jpg", rotation=0):
    value = dict(zip(("x", "y", "width", "height"), np.divide(box, (1.6, 1.28) * 2), strict=True))
    value |= {"rectanglelabels": [label], "rotation": rotation}
    result = {
        "type": "rectanglelabels",
        "original_width": 160,
        "original_height": 128,
        "value": value,
    }
    annotations = [
        {"result": [result, result], "updated_at": "2026-01-01"},
        {"result": [result], "updated_at": "2026-01-02"},
        {"result": [], "updated_at": "2026-01-03", "was_cancelled": True},
    ]
    return "a.json", json.dumps(
        [{"data": {"image": f"/data/upload/3/0a1b2c3d-{name}"}, "annotations": annotations}]
    )


def via_region(box, label):
    shape = dict(zip(("name", "x", "y", "width", "height"), ("rect", *box), strict=True))
    return {"shape_attributes": shape, "region_attributes": {"kind": label}}


def via_project(box, label, name="b.jpg"):
    images = {
        "a": {"filename": "a.jpg", "regions": []},
        "b": {"filename": name, "regions": [via_region(box, label)]},
    }
    return "a.json", json.dumps({"_via_settings": {}, "_via_img_metadata": images})


def via_csv(box, label, name="b.jpg"):
    cells = ",".join(
        '"' + json.dumps(each).replace('"', '""') + '"' for each in via_region(box, label).values()
    )
    return (
        "a.csv",
        f'filename,region_shape_attributes,region_attributes\na.jpg,"{{}}","{{}}"\n{name},{cells}\n',
    )


def yolo(box, _label, name="b.jpg"):
    left, top, width, height = np.divide(box, (160, 128) * 2)
    return name.replace(
        ".jpg", ".txt"
    ), f"0 {left + width / 2} {top + height / 2} {width} {height}\n\n"


FORMATS = [cvat, coco, label_studio, via_project, via_csv, yolo]
