import subprocess
import sys

import layouts
import pytest
from clips import assert_labels

from mopn import MopnError
from mopn.annotations.policy import LabelPolicy
from mopn.datasets.registry import DATASETS, load_dataset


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
def test_a_wrong_folder_is_told_what_was_expected(cli, fake_engines, tmp_path, name, expected):
    assert cli("evaluate", tmp_path, "--dataset", name).refused(expected)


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


def test_the_names_are_listed_without_a_heavy_import():
    script = (
        "import sys; sys.modules.update(numpy=None, scipy=None, cv2=None);"
        "from mopn.datasets.registry import DATASETS; print(*DATASETS)"
    )
    listed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert listed.split() == list(DATASETS)
