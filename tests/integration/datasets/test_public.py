import json
import subprocess
import sys

import layouts
import numpy as np
import pytest

from mopn import MopnError
from mopn.annotations.policy import LabelPolicy
from mopn.arrays import as_points
from mopn.datasets import public
from mopn.datasets.clips import Clip, hold_out
from mopn.datasets.folders import matlab_points
from mopn.datasets.own_footage import own_footage
from mopn.datasets.registry import DATASETS, load_dataset
from mopn.errors import UsageError


def assert_labels(clips, expected):
    found = [heads for clip in clips for heads in clip.heads.values()]
    assert sum(map(len, expected)) > 0
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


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


def test_own_footage_may_be_labelled_in_part_and_split_by_folder(tmp_path):
    train = layouts.own_video(tmp_path / "train/gate.mp4", [2, 9])
    test = layouts.own_video(tmp_path / "test/hall.mp4", [5], seed=2)
    dataset = own_footage(tmp_path)
    assert_labels(dataset.train, [train[2], train[9]])
    assert_labels(dataset.test, [test[5]])
    assert_labels(
        own_footage(tmp_path / "test/hall.mp4", tmp_path / "test/hall.csv").train, [test[5]]
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mall", "frames/seq_*.jpg"),
        ("ucsd", "ucsdpeds/vidf"),
        ("fdst", "train_data"),
        ("shanghaitech-a", "train_data"),
        ("beijing-brt", "train/frame"),
        ("own", "*.csv"),
    ],
)
def test_a_wrong_folder_is_told_what_was_expected(cli, tmp_path, name, expected):
    assert cli("evaluate", tmp_path, "--dataset", name).refused(expected)


def test_matlab_tables_of_one_row_and_of_none():
    assert matlab_points(np.array([3.5, 4.5, 1])).tolist() == [[3, 4]]
    assert matlab_points(np.array([])).shape == (0, 2)


def test_validation_is_the_end_of_the_training_frames(tmp_path):
    clips = [Clip(tmp_path, dict.fromkeys(range(frames), as_points([]))) for frames in (28, 2)]
    train, validation = hold_out(clips)
    assert [list(clip.heads) for clip in train] == [list(range(27))]
    assert [list(clip.heads) for clip in validation] == [[27], [0, 1]]


@pytest.mark.parametrize(
    ("name", "lay_out", "credit"),
    [
        ("mall", layouts.mall, "Mall"),
        ("ucsd", layouts.ucsd, "UCSD"),
        ("fdst", layouts.fdst, "FDST"),
        ("shanghaitech-a", lambda root: layouts.shanghaitech(root, "part_A"), "ShanghaiTech A"),
        ("shanghaitech-b", lambda root: layouts.shanghaitech(root, "part_B"), "ShanghaiTech B"),
        ("beijing-brt", layouts.beijing_brt, "Beijing-BRT"),
    ],
)
def test_a_public_data_set_is_loaded_by_its_name(tmp_path, name, lay_out, credit):
    lay_out(tmp_path)
    assert load_dataset(name, tmp_path).credit.name == credit


def test_a_fold_reaches_its_loader(tmp_path):
    stills = layouts.ucf_cc_50(tmp_path)
    assert_labels(load_dataset("ucf-cc-50", tmp_path, fold=2).test, stills[10:20])


def test_labels_and_their_policy_reach_the_loader_of_own_footage(tmp_path):
    video, labels = tmp_path / "gate.mp4", tmp_path / "gate.csv"
    heads = layouts.own_video(video, [2])
    assert_labels(load_dataset("own", tmp_path).test, [heads[2]])
    assert_labels(load_dataset("own", video, labels=labels).test, [heads[2]])
    with pytest.raises(MopnError, match="no label has the class 'cat'"):
        load_dataset("own", video, labels=labels, policy=LabelPolicy("cat"))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("general", {}, "there is no data set 'general': expected mall, ucsd"),
        ("mall", {"labels": "a.csv"}, "--labels goes with --dataset own"),
        ("mall", {"fold": 1}, r"--dataset ucf-cc-50 and --fold \(1 to 5\) go together"),
        ("ucf-cc-50", {}, "go together"),
        ("ucf-cc-50", {"fold": 0}, "go together"),
        ("ucf-cc-50", {"fold": 6}, "go together"),
    ],
)
def test_options_that_do_not_fit_the_data_set_are_refused(tmp_path, name, options, cause):
    with pytest.raises(UsageError, match=cause):
        load_dataset(name, tmp_path, **options)


def test_the_names_are_listed_without_a_heavy_import():
    script = (
        "import sys; sys.modules.update(numpy=None, scipy=None, cv2=None);"
        "from mopn.datasets.registry import DATASETS; print(*DATASETS)"
    )
    listed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert listed.split() == list(DATASETS)
