import pytest
from scenes import box, scene

import mopn


def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path):
    clean = scene(
        tmp_path,
        zone=[{"name": "Süd", "polygon": box(0, 0, 9, 9)}],
        alert=[{"zone": "Süd", "above": 2}],
    )
    (tmp_path / "b.toml").write_bytes(
        '\ufeffSize = [640.0, 480]\r\n[[Zone]]\r\nNAME = " Su\u0308d"\r\n'
        "polygon = [[0, 0], [9, 0], [9, 9], [0, 9],]\r\n"
        "[[alert]]\r\nzone = 'SÜD'\r\nabove = '2'\r\nunit = 'People'".encode()
    )
    assert mopn.Scene(tmp_path / "b.toml").geometry.file == clean.geometry.file


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("above = 2,5", "write decimals with a point"),
        ("inside = [950; 900]", "separate values with commas"),
        ("name = \u201chall\u201d", "use straight quotes"),
        ("name\xa0= 'hall'", "it holds a special space"),
        ("name = hall", "put text in quotes"),
        ("North door, 2nd floor", "begin a title or a note with #"),
    ],
)
def test_what_toml_forbids_gets_its_line_and_a_remedy(tmp_path, typed, remedy):
    (tmp_path / "a.toml").write_text(f"size = [640, 480]\n{typed}\n", "utf-8")
    with pytest.raises(mopn.MopnError, match=f"at line 2, .*; {remedy}"):
        mopn.Scene(tmp_path / "a.toml")
