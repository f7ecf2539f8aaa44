"""What may follow the class on a line of YOLO's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mopn import MopnError
from mopn.annotations.reading import read_annotations

BOX = "0.5 0.4 0.1 0.2"
OUTLINE = "0.45 0.3 0.55 0.3 0.55 0.5 0.45 0.5"
KEYPOINTS = ["0.5 0.35", "0.5 0.35 2", "0.48 0.35 2 0 0 0", "0.48 0.35 0.9 0.52 0.35 0.8"]


@pytest.fixture
def read(tmp_path):
    """Reads lines from `labels/train` of a data set at `tmp_path`."""
    (folder := tmp_path / "labels/train").mkdir(parents=True)

    def call(*lines):
        (folder / "a.txt").write_text("".join(f"0 {line}\n" for line in lines))
        return read_annotations(folder)

    return call


def are_the_box(annotations):
    return np.allclose([each.shape for each in annotations], [0.5, 0.4, 0.1, 0.2])


@pytest.mark.parametrize("shape", [BOX, OUTLINE])
@pytest.mark.parametrize("end", ["", "0.9", "7", "0.9 1", "0.9 0", "0.9 27", "1 2.0"])
def test_a_confidence_and_an_id_are_passed_over(read, shape, end):
    assert are_the_box(read(f"{shape} {end}"))
    assert are_the_box(read(f"{shape} {end}", f"{shape} 0.8"))


def test_an_outline_may_end_on_the_pictures_edge(read):
    assert read("0.4 0.8 0.6 0.8 0.5 1.0")[0].shape == pytest.approx((0.5, 0.9, 0.2, 0.2))
    assert read("0.4 0.8 0.6 0.8 0.5 1", OUTLINE)[0].shape == pytest.approx((0.5, 0.9, 0.2, 0.2))


@pytest.mark.parametrize("keypoints", KEYPOINTS)
@pytest.mark.parametrize("name", ["heads.yaml", "labels/Pose.YML"])
def test_keypoints_need_the_data_sets_file_which_may_have_any_name(read, tmp_path, name, keypoints):
    (tmp_path / "args.yaml").write_text("epochs: 3")
    (tmp_path / "compose.yml").write_text("{{ not yaml")
    (tmp_path / "labels/train/classes.txt").write_text("head")
    lines = [f"{BOX} {keypoints}", f"{BOX} {keypoints} 0.9 3"]
    with pytest.raises(MopnError, match="look like boxes with keypoints"):
        read(lines[0])
    (tmp_path / name).write_text("names: {0: head}\nkpt_shape: [1, 3]")
    assert are_the_box(read(*lines))
    assert read(*lines)[0].label == "head"


def test_two_descriptions_that_differ_are_not_chosen_between(read, tmp_path):
    for name in ("a.yaml", "b.yaml"):
        (tmp_path / name).write_text("names: [head]")
    assert read(BOX)[0].label == "head"
    (tmp_path / "b.yaml").write_text("names: [car]")
    with pytest.raises(MopnError, match=r"a.yaml and b.yaml in .* describe different labels"):
        read(BOX)


@given(
    centre=st.tuples(st.floats(0.02, 0.98), st.floats(0.02, 0.98)),
    radius=st.floats(0.002, 0.02),
    corners=st.sampled_from([4, 8, 12, 40]),
)
def test_a_round_outline_gives_its_middle(tmp_path_factory, centre, radius, corners):
    angles = np.arange(corners) * 2 * np.pi / corners
    points = centre + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    file = tmp_path_factory.mktemp("outline") / "a.txt"
    file.write_text("0 " + " ".join(f"{value:.6f}" for value in points.flat))
    assert read_annotations(file)[0].shape[:2] == pytest.approx(centre, abs=1e-5)
