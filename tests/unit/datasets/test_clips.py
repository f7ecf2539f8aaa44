from mopn.arrays import as_points
from mopn.datasets.clips import Clip, hold_out


def test_validation_is_the_end_of_the_training_frames(tmp_path):
    clips = [Clip(tmp_path, dict.fromkeys(range(frames), as_points([]))) for frames in (28, 2)]
    train, validation = hold_out(clips)
    assert [list(clip.heads) for clip in train] == [list(range(27))]
    assert [list(clip.heads) for clip in validation] == [[27], [0, 1]]
