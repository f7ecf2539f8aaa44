import csv
import io

import pytest
from footage import save, texture
from hypothesis import given
from hypothesis import strategies as st

from mopn import MopnError
from mopn.annotations.reading import read_annotations
from mopn.datasets.own_footage import labelled_clip


def rows(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    return [
        (row.frame, row.shape and row.shape[:2])
        for row in read_annotations(tmp_path / "labels.csv")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n0,1.5,20\n3,,\n",
        "\ufeffFrame,X,Y\r\n0,1.5,20\r\n3,,\r\n,,\r\n",
        "frame;x;y\n0;1,5;20\n3;;",
        "frame\tx\ty\r0\t1.5\t20\r3",
        'Heads, platform 2\n\n"y", "x", "frame", note\n20, "1,5", 0, tall\n\n,,3,\n',
        "sep=;\nframe;x;y\n0;1.5e0;+20\nframe;x;y\n3;;\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert rows(tmp_path, text) == [("0", (1.5, 20)), ("3", None)]


@pytest.mark.parametrize("x", ["1,300.25", "1.300,25", "1\xa0300,25", "1'300.25"])
def test_a_thousands_mark_that_is_not_in_doubt_is_read(tmp_path, x):
    assert rows(tmp_path, f"frame;x;y\n0;{x};20") == [("0", (1300.25, 20))]


@given(st.lists(st.tuples(st.floats(0, 4000), st.floats(0, 4000)), min_size=1))
def test_any_coordinates_read_back_exactly(tmp_path_factory, heads):
    text = "frame,x,y\n" + "".join(f"7,{x},{y}\n" for x, y in heads)
    assert rows(tmp_path_factory.mktemp("labels"), text) == [("7", head) for head in heads]


@given(
    st.lists(st.tuples(st.integers(0, 99_999), st.integers(0, 400_000)), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff", "Heads, by frame\n\n"]),
    st.permutations(["Frame", "X", "y", "note"]),
)
def test_any_spreadsheets_table_reads_back_exactly(
    tmp_path_factory, heads, delimiter, decimal, ending, start, columns
):
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    for frame, hundredths in heads:
        x = f"{hundredths / 100:.2f}".replace(".", decimal)
        writer.writerows([{"Frame": frame, "X": x, "y": 7, "note": 'a "b";\nc,'}, {}])
    text = (start + table.getvalue()).replace("\n", ending)
    assert rows(tmp_path_factory.mktemp("labels"), text) == [
        (str(frame), (hundredths / 100, 7)) for frame, hundredths in heads
    ]


def test_three_decimals_are_read_where_another_number_or_the_delimiter_settles_it(tmp_path):
    assert rows(tmp_path, "frame;x;y\n0;1,234;2\n0;3;12,5")[0] == ("0", (1.234, 2))
    assert rows(tmp_path, "frame,x,y\n0,1.234,2") == [("0", (1.234, 2))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,2", "no row names the columns"),
        ("frame,x,x,y\n0,1,2,3", "two columns named x"),
        ("frame,x,y\n0,1,2\n0,5,", "line 3: x and y must both be numbers"),
        ("frame,x,y\n0,nan,2", "line 2: x and y must both be numbers"),
        ("frame,x,y\n0,1,5,20,5", "line 2: the row has more values"),
        ("frame;x;y\n0;1.234;20", "line 2: 1.234 could be a decimal or thousands"),
        ('frame,x,y\n0,"1,234",20.5', "line 2: 1,234 could be a decimal or thousands"),
        ('frame,x,y\n0,"1,2\n', "not valid CSV"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, cause):
    with pytest.raises(MopnError, match=cause):
        rows(tmp_path, text)


def test_a_folders_frames_are_named_by_index_or_by_file(tmp_path):
    for name in ("2.jpg", "10.jpg", "é.jpg"):
        save(tmp_path / name, texture(0))
    (labels := tmp_path / "labels.csv").write_text(
        "frame,x,y\n10.jpg,1,2\n1,3,4\ne\u0301.jpg,,\n", "utf-8"
    )
    heads = labelled_clip(tmp_path, labels).heads
    assert {index: each.tolist() for index, each in heads.items()} == {1: [[1, 2], [3, 4]], 2: []}


def test_a_files_name_may_have_another_letter_case_or_kind_of_space(tmp_path):
    for name in ("a.jpg", "Süd 1.JPG"):
        save(tmp_path / name, texture(0))
    (labels := tmp_path / "labels.csv").write_text("frame,x,y\nsÜd\xa01.jpg,3,4", "utf-8")
    assert labelled_clip(tmp_path, labels).heads[1].tolist() == [[3, 4]]


def test_of_names_that_differ_only_in_letter_case_none_is_guessed(tmp_path):
    if save(tmp_path / "AB.jpg", texture(0)).with_name("ab.jpg").exists():
        pytest.skip("needs a file system that tells letter case")
    save(tmp_path / "ab.jpg", texture(0))
    (labels := tmp_path / "labels.csv").write_text("frame,x,y\nab.jpg,3,4")
    clip = labelled_clip(tmp_path, labels)
    assert [clip.files[index].name for index in clip.heads] == ["ab.jpg"]
    labels.write_text("frame,x,y\nAb.jpg,3,4")
    with pytest.raises(MopnError, match="several images are named"):
        labelled_clip(tmp_path, labels)
