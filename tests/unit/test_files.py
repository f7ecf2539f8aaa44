import pytest

from mopn.files import atomic_write


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    def write_half(path):
        with atomic_write(path) as partial:
            partial.write_text("ha")
            raise OSError("disk full")

    (path := tmp_path / "a").write_text("whole")
    with pytest.raises(OSError, match="disk full"):
        write_half(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["whole"]
