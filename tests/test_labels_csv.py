import layouts
import pytest
from footage import save, texture
from hypothesis import given
from hypothesis import strategies as st

from mopn import MopnError
from mopn.labels.formats.any_format import read_marks
from mopn.labels.own_footage import labelled_clip


def rows(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    return [(row.frame, row.shape and row.shape[:2]) for row in read_marks(tmp_path / "labels.csv")]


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


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("12,5,5", "ends before frame 12"),
        ("a.jpg,5,5", "no frame 'a.jpg'"),
        ("-1,5,5", "no frame '-1'"),
        ("3,5,400", "outside the 160x120 picture"),
    ],
)
def test_a_label_that_does_not_fit_the_footage_names_its_row(tmp_path, row, cause):
    layouts.own_video(tmp_path / "a.mp4", [])
    (tmp_path / "a.csv").write_text(f"frame,x,y\n0,5,5\n{row}\n")
    with pytest.raises(MopnError, match=f"line 3: .*{cause}"):
        labelled_clip(tmp_path / "a.mp4", tmp_path / "a.csv")
