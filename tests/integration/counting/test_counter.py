import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from paths import FROZEN_MODEL

import mopn


def test_a_model_is_named_by_a_string_or_a_path_with_or_without_its_keyword(plaza):
    small = {"megapixels": 0.05, "precision": "f32", "threads": 1}
    counters = [
        mopn.Counter(str(FROZEN_MODEL), **small),
        mopn.Counter(model=FROZEN_MODEL, **small),
    ]
    first, second = (each.count(plaza.picture(6)) for each in counters)
    assert first.count == second.count
    assert np.prod(first.working_size) < 0.06e6


def test_streams_share_a_counter_without_mixing(frozen_counter, clip):
    def counts(fps):
        return [result.count for result in frozen_counter.stream(clip, fps=fps)]

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(counts, [5, 2]))
    assert together == [counts(5), counts(2)]
    assert [
        each.count
        for each, _ in zip(
            frozen_counter.stream(clip, fps=2), frozen_counter.stream(clip), strict=False
        )
    ] == together[1]


@pytest.mark.parametrize(
    "shape", [(1, 1, 3), (3, 4000, 3), (4000, 3, 3), (2160, 3840, 3), (50, 70)]
)
def test_any_size_of_picture_is_counted(frozen_counter, shape):
    result = frozen_counter.count(np.zeros(shape, np.uint8))
    assert result.size == (shape[1], shape[0])
    assert 0 <= result.count < 0.5


def test_count_refuses_a_video_and_stream_refuses_at_once(fake_counter, marked_clip):
    with pytest.raises(mopn.MopnError, match="stream"):
        fake_counter.count(marked_clip)
    with pytest.raises(mopn.MopnError, match="No such file"):
        fake_counter.stream("missing.mp4")


def test_a_stream_that_is_let_go_leaves_no_thread(fake_counter, marked_clip):
    before, stream = set(threading.enumerate()), fake_counter.stream(marked_clip)
    next(stream)
    assert set(threading.enumerate()) - before
    stream.close()
    assert set(threading.enumerate()) <= before
