from paths import FROZEN_MODEL

import mopn


def test_a_size_out_of_range_is_refused(cli, marked_clip):
    assert cli("count", marked_clip, "--megapixels", 640).refused("megapixels must be from", 2)


def test_the_size_and_key_frames_that_the_user_chose_reach_the_engine(marked_clip):
    results = list(
        mopn.Counter(FROZEN_MODEL, megapixels=0.11, every_frame=True).stream(marked_clip)
    )
    assert {(result.working_size, result.is_key) for result in results} == {((384, 288), True)}
