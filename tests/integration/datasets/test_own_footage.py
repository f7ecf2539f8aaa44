import layouts
import pytest
from clips import assert_labels
from footage import encode, texture
from label_exports import FORMATS, HEAD

from mopn import MopnError
from mopn.datasets.own_footage import labelled_clip, own_footage


@pytest.mark.parametrize("export", FORMATS)
def test_exported_frames_find_their_way_back_into_the_video(export, tmp_path):
    video = encode(tmp_path / "v.mp4", [texture(0)] * 4)

    def heads_labelled_on(frame):
        name, text = export(HEAD, "head", frame)
        (tmp_path / name).write_text(text, "utf-8")
        heads = labelled_clip(video, tmp_path / name).heads
        return {index: each.round(2).tolist() for index, each in heads.items()}

    assert heads_labelled_on("frame_000002.jpg") == {2: [[40, 32]]}
    with pytest.raises(MopnError, match="ends before frame 7"):
        heads_labelled_on("frame_000007.jpg")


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


def test_own_footage_may_be_labelled_in_part_and_split_by_folder(tmp_path):
    train = layouts.own_video(tmp_path / "train/gate.mp4", [2, 9])
    test = layouts.own_video(tmp_path / "test/hall.mp4", [5], seed=2)
    dataset = own_footage(tmp_path)
    assert_labels(dataset.train, [train[2], train[9]])
    assert_labels(dataset.test, [test[5]])
    assert_labels(
        own_footage(tmp_path / "test/hall.mp4", tmp_path / "test/hall.csv").train, [test[5]]
    )
