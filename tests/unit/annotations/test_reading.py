import os

import pytest

from mopn import MopnError
from mopn.annotations import reading
from mopn.annotations.formats import text


def test_a_huge_label_file_is_refused_by_its_size(tmp_path):
    (file := tmp_path / "a.csv").touch()
    os.truncate(file, 2**27 + 1)
    with pytest.raises(MopnError, match="limit of 128 MiB"):
        reading.read_annotations(file)


def test_labels_are_counted_across_a_folder_and_reading_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LABELS", 4)
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("0 .5 .5 .1 .1\n" * 2)
    assert len(reading.read_annotations(tmp_path)) == 4
    (tmp_path / "c.txt").write_text("0 .5 .5 .1 .1\nnever read")
    with pytest.raises(MopnError, match="limit of 4 labels"):
        reading.read_annotations(tmp_path)


@pytest.mark.parametrize("start", ["", "Heads\n\n", "frame,x,y\n,,\n"])
def test_only_labels_count_towards_a_tables_limit(tmp_path, monkeypatch, start):
    for module in (reading, text):
        monkeypatch.setattr(module, "MAX_LABELS", 4)
    (file := tmp_path / "a.csv").write_text(start + "frame,x,y\n" + "0,5,5\n" * 4 + "\n")
    assert len(reading.read_annotations(file)) == 4
    file.write_text(start + "frame,x,y\n" + "0,5,5\n" * 4 + "0,5,5")
    with pytest.raises(MopnError, match="limit of 4 labels"):
        reading.read_annotations(file)
