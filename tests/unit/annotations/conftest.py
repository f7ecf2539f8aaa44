import pytest
from footage import save, texture

from mopn.annotations.policy import LabelPolicy
from mopn.datasets.own_footage import labelled_clip


@pytest.fixture
def heads(tmp_path):
    """Writes a label file, given as its name and text, and reads the heads of each frame."""
    for name in ("a.jpg", "b.jpg"):
        save(tmp_path / "images" / name, texture(0))

    def read(file, source=tmp_path / "images", **policy):
        (tmp_path / file[0]).write_text(file[1], "utf-8")
        clip = labelled_clip(source, tmp_path / file[0], LabelPolicy(**policy))
        return {index: each.round(2).tolist() for index, each in clip.heads.items()}

    return read
