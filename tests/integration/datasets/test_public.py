import json

import layouts
import pytest
from clips import assert_labels

from mopn import MopnError
from mopn.datasets import public


def test_mall_trains_on_its_first_two_fifths(tmp_path):
    heads = layouts.mall(tmp_path)
    mall = public.mall(tmp_path)
    assert_labels(mall.train, heads[:4])
    assert_labels(mall.test, heads[4:])
    assert [frame.file for frame in mall.test[0].frames()] == [
        f"seq_{n:06}.jpg" for n in range(5, 11)
    ]
    (tmp_path / "frames/seq_000003.jpg").unlink()
    with pytest.raises(MopnError, match=r"labels 10 frames, but .* holds 9"):
        public.mall(tmp_path)


def test_ucsd_trains_on_clips_3_to_6_and_drops_people_out_of_view(tmp_path):
    clips = layouts.ucsd(tmp_path)
    ucsd = public.ucsd(tmp_path)
    assert_labels(ucsd.train, [heads for clip in clips[3:7] for heads in clip])
    assert_labels(ucsd.test, [heads for clip in clips[:3] + clips[7:] for heads in clip])


def test_fdst_takes_the_middle_of_each_box_at_640_by_360(tmp_path):
    videos = layouts.fdst(tmp_path)
    fdst = public.fdst(tmp_path)
    assert_labels(fdst.train, videos["train_data/1"] + videos["train_data/2"])
    assert_labels(fdst.test, videos["test_data/4"])
    assert (fdst.sizing.scale((1920, 1080)), fdst.sigma) == (pytest.approx(1 / 3), 3)


@pytest.mark.parametrize(
    ("frames", "shape", "cause"),
    [
        ("ab", {"name": "rect", "x": 1, "y": 1, "width": 4, "height": 4}, "2 frames"),
        ("", {}, "0 frames"),
        ("a", {"name": "circle", "cx": 5, "cy": 5, "r": 2}, "a circle"),
        ("a", {"name": "polyline"}, "a polyline"),
    ],
)
def test_fdst_refuses_what_is_not_one_frames_boxes(tmp_path, frames, shape, cause):
    layouts.fdst(tmp_path)
    content = {
        name: {"filename": name, "regions": [{"shape_attributes": shape}]} for name in frames
    }
    (tmp_path / "test_data/4/002.json").write_text(json.dumps(content))
    with pytest.raises(MopnError, match=f"002.json: expected one frame's head boxes.*{cause}"):
        public.fdst(tmp_path)


@pytest.mark.parametrize(
    ("load", "part", "truth", "sigma"),
    [
        (public.shanghaitech_a, "part_A", "ground-truth", None),
        (public.shanghaitech_b, "part_B_final", "ground_truth", 15),
    ],
)
def test_shanghaitech_is_found_from_its_root_or_its_part(tmp_path, load, part, truth, sigma):
    splits = layouts.shanghaitech(tmp_path, part, truth)
    for dataset in (load(tmp_path), load(tmp_path / part)):
        assert_labels(dataset.train, splits["train"])
        assert_labels(dataset.test, splits["test"])
        assert dataset.sigma == sigma


def test_one_part_of_shanghaitech_is_not_taken_for_the_other(tmp_path):
    layouts.shanghaitech(tmp_path, "part_A")
    with pytest.raises(MopnError, match="ShanghaiTech B"):
        public.shanghaitech_b(tmp_path / "part_A")


def test_beijing_brt(tmp_path):
    splits = layouts.beijing_brt(tmp_path)
    assert_labels(public.beijing_brt(tmp_path).test, splits["test"])


def test_the_five_folds_of_ucf_test_each_image_once(tmp_path):
    stills = layouts.ucf_cc_50(tmp_path)
    folds = [public.ucf_cc_50(tmp_path, fold) for fold in range(1, 6)]
    assert_labels([clip for fold in folds for clip in fold.test], stills)
    assert_labels(folds[1].train, stills[:10] + stills[20:])
