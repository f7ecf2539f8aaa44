import time

import pytest
from services import eventually

from mopn import MopnError
from mopn.video.prefetch import prefetch


def test_prefetch_runs_ahead_but_only_so_far():
    made = []
    ahead = prefetch((made.append(number) or number for number in range(1000)), lambda _: 3)
    assert next(ahead) == 0
    eventually(lambda: len(made) >= 4)
    time.sleep(0.05)
    ahead.close()
    assert made == [0, 1, 2, 3]


def test_prefetch_delivers_everything_before_an_error():
    def failing():
        yield from range(5)
        raise MopnError("late")

    received = []
    with pytest.raises(MopnError, match="late"):
        received.extend(prefetch(failing(), lambda _: 3))
    assert received == list(range(5))
