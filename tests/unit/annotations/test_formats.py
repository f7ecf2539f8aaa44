"""Label files as CVAT, Label Studio, VIA, COCO and YOLO export them."""

import re

import numpy as np
import pytest
from footage import save, texture
from hypothesis import given
from hypothesis import strategies as st
from label_exports import BODY, FORMATS, HEAD, coco, cvat, label_studio, via_csv, yolo

from mopn import MopnError
from mopn.annotations.policy import LabelPolicy
from mopn.annotations.reading import read_annotations
from mopn.datasets.own_footage import labelled_clip


@pytest.mark.parametrize("export", FORMATS)
def test_a_head_box_gives_its_middle_and_an_untouched_picture_is_not_taken_as_empty(heads, export):
    assert heads(export(HEAD, "head")) == {1: [[40, 32]]}


@pytest.mark.parametrize("export", FORMATS)
def test_body_boxes_are_refused_until_they_are_declared(heads, export):
    with pytest.raises(MopnError, match="look like bodies"):
        heads(export(BODY, "thing"))
    assert heads(export(BODY, "thing"), boxes="body") == {1: [[40, 32]]}


def test_a_square_box_named_person_is_not_taken_for_a_head(heads):
    with pytest.raises(MopnError, match="look like bodies"):
        heads(coco(HEAD, "Person"))
    assert heads(coco(HEAD, "Person"), boxes="head") == {1: [[40, 32]]}


@pytest.mark.parametrize(
    ("export", "place"),
    list(
        zip(
            FORMATS,
            ["shape 2", "annotation 4", "task 1, region 1", "region 1", "line 3", "line 1"],
            strict=True,
        )
    ),
)
def test_a_misplaced_label_names_its_entry(heads, export, place):
    with pytest.raises(MopnError, match=f"{place}: .* is outside the 160x128"):
        heads(export((300, 26, 10, 12), "head"))
    with pytest.raises(MopnError, match=f"{place}: there is no frame"):
        heads(export(HEAD, "head", "c.jpg"))


@pytest.mark.parametrize("export", FORMATS)
def test_a_cut_off_file_gets_a_message(heads, export):
    name, text = export(HEAD, "head")
    with pytest.raises(MopnError, match=name):
        heads((name, text[:-20]))


def test_labels_on_a_scaled_copy_are_scaled_and_another_shape_is_refused(heads):
    assert heads(cvat(np.multiply(HEAD, 2), "head", size=(320, 256))) == {1: [[40, 32]]}
    with pytest.raises(MopnError, match="drawn on a 128x160 picture"):
        heads(cvat(HEAD, "head", size=(128, 160)))


def test_vias_csv_may_have_been_through_a_spreadsheet(heads):
    point = '"{""name"":""point"",""cx"":40,""cy"":32}"'
    text = f"Heads\nFilename;Region_shape_attributes;Region_attributes\nb.jpg;{point};{{}}\n"
    assert heads(("a.csv", text)) == {1: [[40, 32]]}


@pytest.mark.parametrize("export", FORMATS)
def test_an_export_may_have_been_saved_on_windows(heads, export):
    name, text = export(HEAD, "Head", "B.jpg")
    assert heads((name.upper(), "\ufeff" + text.replace("\n", "\r\n\r\n"))) == {1: [[40, 32]]}


def test_a_space_beside_a_class_loses_no_heads(heads):
    name, text = via_csv(HEAD, "head")
    text += via_csv((75, 26, 10, 12), "head ")[1].splitlines()[-1]
    assert heads((name, text)) == {1: [[40, 32], [80, 32]]}


def test_yolos_files_may_have_decimal_commas_and_a_capital_suffix(tmp_path):
    (tmp_path / "a.txt").write_text("0 0,25 0,5 0,125 0,05")
    (tmp_path / "b.TXT").write_text("0\t0.25\t0.5\t0.125\t0.05")
    assert [(annotation.frame, annotation.shape) for annotation in read_annotations(tmp_path)] == [
        (name, (0.25, 0.5, 0.125, 0.05)) for name in "ab"
    ]


@pytest.mark.parametrize("export", FORMATS)
@given(box=st.tuples(st.floats(0, 140), st.floats(0, 108), st.floats(1, 20), st.floats(1, 20)))
def test_any_box_gives_its_middle(tmp_path_factory, export, box):
    name, text = export(box, "head")
    (file := tmp_path_factory.mktemp("export") / name).write_text(text)
    (annotation,) = read_annotations(file)
    middle = (box[0] + box[2] / 2, box[1] + box[3] / 2)
    assert LabelPolicy().head(annotation, annotation.shape, (160, 128)) == pytest.approx(middle)


@pytest.mark.parametrize("export", FORMATS)
@given(choices=st.data())
def test_a_damaged_export_gives_sound_heads_or_one_line(tmp_path_factory, export, choices):
    name, text = export(HEAD, "head")
    parts = re.split(r"(\w+)", text)
    parts[choices.draw(st.sampled_from(range(1, len(parts), 2)))] = choices.draw(
        st.sampled_from(["", "0", "-1", "null", "[]", "{}", "NaN", "1e999", "9" * 400, "x\\ny"])
    )
    image = save(tmp_path_factory.mktemp("export") / "images/b.jpg", texture(0))
    (file := image.parent.with_name(name)).write_text("".join(parts))
    try:
        found = labelled_clip(image.parent, file, LabelPolicy(boxes="head")).heads[0]
    except MopnError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert (abs(found - (80, 64)) < (84, 67)).all()


def test_a_turned_rectangle_turns_about_its_corner(heads):
    assert heads(label_studio((46, 27, 10, 12), "head", rotation=90)) == {1: [[40, 32]]}


def test_a_skeleton_is_one_head_and_a_crowd_region_is_refused(heads):
    assert heads(coco(BODY, "person", keypoints=[38, 32, 2, 42, 32, 1, 30, 60, 2])) == {
        1: [[40, 32]]
    }
    with pytest.raises(MopnError, match="annotation 4: it is a crowd region"):
        heads(coco(HEAD, "head", iscrowd=1))


def test_of_several_classes_only_heads_or_the_named_one_count(heads, tmp_path):
    file = ("b.txt", "0 .5 .5 .3 .1\n1 .25 .25 .05 .05\n")
    with pytest.raises(MopnError, match=r"several classes \('0', '1'\)"):
        heads(file)
    assert heads(file, label="1") == {1: [[40, 32]]}
    with pytest.raises(MopnError, match="no label has the class 'dog'"):
        heads(file, label="dog")
    (tmp_path / "data.yaml").write_text("names: [car, head]")
    assert heads(file) == {1: [[40, 32]]}


def test_a_cvat_track_finds_its_frame_in_the_exported_folder(heads, tmp_path):
    for index in (0, 1, 5):
        save(tmp_path / "exported" / f"frame_{5 * index:06}.png", texture(0))
    size = "<meta><task><original_size><w>160</w><h>128</h></original_size></task></meta>"
    track = '<track id="0" label="head"><points frame="5" outside="0" points="40,32"/></track>'
    assert heads(("a.xml", f"<annotations>{size}{track}</annotations>"), tmp_path / "exported") == {
        1: [[40, 32]]
    }


def test_shares_of_the_picture_are_not_taken_for_pixels_nor_keypoints_for_an_outline(
    heads, tmp_path
):
    with pytest.raises(MopnError, match="expected pixels"):
        heads(("a.csv", "frame,x,y\n0,0.5,0.2\n0,0.1,0.9"))
    (tmp_path / "data.yaml").write_text("names: [head]\nkpt_shape: [1, 2]")
    assert heads(("b.txt", "0 .25 .25 .05 .05 .25 .25")) == {1: [[40, 32]]}


def test_a_padded_number_that_is_also_a_files_name_is_not_guessed(heads, tmp_path):
    for name in ("001.jpg", "002.jpg"):
        save(tmp_path / "numbered" / name, texture(0))
    assert heads(yolo(HEAD, "", "001.jpg"), tmp_path / "numbered") == {0: [[40, 32]]}
    with pytest.raises(MopnError, match="line 2: 001 could be an index or a file's name"):
        heads(("a.csv", "frame,x,y\n001,5,5"), tmp_path / "numbered")
