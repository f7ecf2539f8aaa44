"""The names that labelling tools give to pictures."""

import base64
import json
from urllib.parse import quote

import pytest
from footage import encode, save, texture
from label_exports import HEAD, coco, label_studio, yolo

from mopn import MopnError

HASH = "0123456789abcdef" * 2


@pytest.mark.parametrize("export", [coco, yolo])
@pytest.mark.parametrize(
    ("original", "renamed"),
    [
        ("c.jpg", "c_jpg"),
        ("b.png", "b_png"),
        ("Hall cam (2).JPG", "Hall-cam-2-_JPG"),
        ("c.10.30.jpeg", "c-10-30_jpeg"),
        ("c_left.jpg", f"c_left_jpg.rf.{HASH}_jpg"),
    ],
)
def test_roboflows_name_leads_to_the_original(heads, tmp_path, export, original, renamed):
    save(tmp_path / "images" / original, texture(0))
    assert heads(export(HEAD, "head", f"{renamed}.rf.{HASH}.jpg")) == {2: [[40, 32]]}


def test_roboflows_name_leads_to_a_videos_frame_or_to_its_own_copy(heads, tmp_path):
    export = coco(HEAD, "head", name := f"frame_000002_jpg.rf.{HASH}.jpg")
    assert heads(export, encode(tmp_path / "a.mp4", [texture(0)] * 3)) == {2: [[40, 32]]}
    assert heads(export, save(tmp_path / "train" / name, texture(0)).parent) == {0: [[40, 32]]}


def test_roboflows_augmented_copies_are_not_added_up(heads):
    content = json.loads(coco(HEAD, "head", "b_jpg.rf.aa.jpg")[1])
    content["images"].append({"id": 1, "file_name": "b_jpg.rf.bb.jpg"})
    content["annotations"].append(content["annotations"][0] | {"image_id": 1})
    with pytest.raises(MopnError, match="name the same frame"):
        heads(("a.json", json.dumps(content)))


NAME = "c #1?>é.jpg"
IN_BUCKET = f"s3://bucket/day 1/{NAME}"


@pytest.mark.parametrize(
    "address",
    [
        IN_BUCKET,
        f"gs://bucket/{quote(NAME)}",
        f"azure-blob://container/{NAME}",
        f"https://bucket.example/day/{quote(NAME)}?X-Amz-Signature=a%2Fb",
        f"/data/local-files/?d=day/{quote(NAME)}",
        f"/tasks/7/resolve/?fileuri={base64.urlsafe_b64encode(IN_BUCKET.encode()).decode()}",
        f"/tasks/7/resolve/?fileuri={base64.b64encode(IN_BUCKET.encode()).decode().rstrip('=')}",
        f"https://studio.example/tasks/7/presign/?fileuri={quote(IN_BUCKET)}",
    ],
)
def test_label_studios_address_leads_to_the_picture(heads, tmp_path, address):
    save(tmp_path / "images" / NAME, texture(0))
    (task,) = json.loads(label_studio(HEAD, "head")[1])
    export = json.dumps([task | {"data": {"image": address}}])
    assert heads(("a.json", export)) == {2: [[40, 32]]}
